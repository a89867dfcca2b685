version: 2
table: shop.fact_rev_bak
key: [id]
columns:
  id: INTEGER
  cust: {type: INTEGER, joins: {to: dim_cust.id, matched: 1.0}}
  ship_geo: {type: INTEGER, joins: {to: dim_geo.id, matched: 1.0}}
  ord_dt: {type: DATE, dates_seen: ['2024-01-01', '2025-03-31']}
  st: {type: TEXT, codes: {P: 2149, R: 150, X: 200}}
  chnl: {type: TEXT, codes: {APP: 753, MKT: 248, WEB: 1498}}
  pay_mth: {type: TEXT, codes: {CC: 861, INV: 811, PP: 827}}
  amt: {type: INTEGER, kind: measure}
  dsc_amt: {type: INTEGER, kind: measure}
  frt_amt: {type: INTEGER, kind: measure}
  dlv_days: {type: INTEGER, unit: 'days, by its name'}
findings:
  - {id: 'shop.fact_rev_bak.amt:whole_amounts', statement: 'Amounts are large whole numbers, so they may be in cents.'}
relations:
  - id: shop.fact_rev_bak:copy
    type: equivalence
    from: shop.fact_rev_bak
    to: shop.fact_rev
    statement: fact_rev_bak looks like an old copy of fact_rev, by its name and its columns.
    evidence: ['shop.fact_rev_bak:columns', 'shop.fact_rev:columns']
