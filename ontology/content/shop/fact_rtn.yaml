version: 2
table: shop.fact_rtn
key: [id]
columns:
  id: INTEGER
  rev_id: {type: INTEGER, joins: {to: fact_rev.id, matched: 1.0}}
  rtn_dt: {type: DATE, dates_seen: ['2024-01-14', '2026-01-13']}
  rsn_cd: {type: TEXT, codes: {CHG: 52, DMG: 68, LATE: 63, WRG: 50}}
  rfd_amt: {type: INTEGER, kind: measure}
findings:
  - {id: 'shop.fact_rtn.rfd_amt:whole_amounts', statement: 'Amounts are large whole numbers, so they may be in cents.'}
