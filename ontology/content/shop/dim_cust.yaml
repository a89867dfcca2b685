version: 2
table: shop.dim_cust
key: [id]
columns:
  id: INTEGER
  cust_nm: {type: TEXT, personal: true}
  eml: {type: TEXT, personal: true}
  home_geo: {type: INTEGER, joins: {to: dim_geo.id, matched: 1.0}}
  seg_cd: {type: TEXT, codes: {CF: 84, OF: 32, RT: 284}}
  acq_src: {type: TEXT, codes: {ADS: 99, NWS: 92, REF: 109, SEO: 100}}
  reg_dt: {type: DATE, dates_seen: ['2023-01-02', '2023-12-31']}
  is_tst: {type: INTEGER, codes: [0, 1], seen: {'0': 390, '1': 10}}
