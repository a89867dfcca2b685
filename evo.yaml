# Where the data is. Keep secrets out: write ${ENV_VAR} in a url.
version: 1
sources:
  shop:
    path: data/shop.sqlite
