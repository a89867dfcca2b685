# Where the data is. Keep secrets out: write ${ENV_VAR} in a url.
version: 1
sources:
  shop:
    path: data
    include: ['*']
    exclude: [scratch_*]
    private: [buyers.email]
    public: [buyers.area]
    hidden: [orders.c2]
    schemas: {production: {staging: marts}}
    sample_rows: 1000
    probe_seconds: 60
    encoding: utf-8
    date_order: ymd
    decimal: .
limits: {seconds: 10, rows: 50}
gate: {margin: 0.02, alpha: 0.05, samples: 4, match: strict, judge: openai/judge}
budget: {turns: 10, tokens: 50000, call_seconds: 60, parallel: 2}
agents:
  mine: {command: [my-agent], seconds: 60}
log_calls: false
