version: 2
table: shop.fact_rev
key: [id]
columns:
  id: INTEGER
  cust: {type: INTEGER, joins: {to: dim_cust.id, matched: 1.0}}
  ship_geo: {type: INTEGER, joins: {to: dim_geo.id, matched: 1.0}}
  ord_dt: {type: DATE, dates_seen: ['2024-01-01', '2025-12-30']}
  st: {type: TEXT, codes: {P: 3445, R: 233, X: 322}}
  chnl: {type: TEXT, codes: {APP: 1166, MKT: 410, WEB: 2424}}
  pay_mth: {type: TEXT, codes: {CC: 1362, INV: 1291, PP: 1347}}
  amt: {type: INTEGER, kind: measure}
  dsc_amt: {type: INTEGER, kind: measure}
  frt_amt: {type: INTEGER, kind: measure}
  dlv_days: {type: INTEGER, unit: 'days, by its name'}
findings:
  - {id: 'shop.fact_rev.amt:whole_amounts', statement: 'Amounts are large whole numbers, so they may be in cents.'}
