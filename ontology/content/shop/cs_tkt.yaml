version: 2
table: shop.cs_tkt
key: [id]
columns:
  id: INTEGER
  cust_id: {type: INTEGER, joins: {to: dim_cust.id, matched: 1.0}}
  opn_dt: {type: DATE, dates_seen: ['2024-01-01', '2025-12-30']}
  pri: {type: TEXT, codes: {P1: 52, P2: 190, P3: 358}}
  csat: {type: INTEGER, kind: measure}
  res_hrs: {type: REAL, kind: measure, unit: 'hours, by its name'}
