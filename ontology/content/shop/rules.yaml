version: 2
metrics:
  'shop:metric.satisfaction':
    name: satisfaction
    table: shop.cs_tkt
    sql: AVG(NULLIF(csat, 0))
    shown_by: [q4949628d2a, q49714bf4d3, q8b24ae8a7a, qe16a0a38f2]
  'shop:metric.shelf_value':
    name: shelf value
    table: shop.inv_pos
    sql: SUM(qoh * dim_prod.unit_cst) / 100.0
    shown_by: [q17de7962c8, qe7ede75bfa, qf80987de80]
filters:
  'shop:filter.breached':
    name: breached
    table: shop.cs_tkt
    sql: res_hrs > 48
    shown_by: [q0f36fdb2bd, q9482542924, qd8bae98d86, qe9b498dd74]
  'shop:filter.discontinued':
    name: discontinued
    table: shop.dim_prod
    sql: eol = 1
    shown_by: [q33b3e30225, qb7121f8a41, qe7ede75bfa]
  'shop:filter.fault':
    name: fault
    table: shop.fact_rtn
    sql: rsn_cd IN ('DMG', 'WRG')
    shown_by: [q273ac30f7c, qafcb9a19df, qb57eed54cb, qd7708156fd]
  'shop:filter.hampers':
    name: hampers
    table: shop.fact_rev
    sql: amt >= 30000
    shown_by: [q49a1439134, q4d626b5ee1, q5c5815d5c3, qa6373a76f7, qd2e0272859]
  'shop:filter.late':
    name: late
    table: shop.fact_rev
    sql: dlv_days > 6
    shown_by: [q290ed06ca6, q32ff9ff33d, q5f88d2a5f5, q9d21e1673f, qda58920d76]
  'shop:filter.running_low':
    name: running low
    table: shop.inv_pos
    sql: qoh < rop
    shown_by: [q40c80da131, q4e38d95fac, q79b3bf9405, qf145931d35]
  'shop:filter.trade':
    name: trade
    table: shop.dim_cust
    sql: seg_cd IN ('CF', 'OF')
    shown_by: [q3561e1844b, q45df951794, q4949628d2a, q5f88d2a5f5, qae5d4d3412]
measures:
  'shop:measure.contribution':
    name: contribution
    table: shop.fact_ln
    sql: (ln_amt - qty * dim_prod.unit_cst) / 100.0
    shown_by: [q05eae96a7b, q387864d56d, q5f310a1a2b, q91733e948b, qa2a59bb639]
  'shop:measure.till':
    name: till
    table: shop.fact_rev
    sql: (amt + frt_amt) / 100.0
    shown_by: [q3efc9415ea, q582582ef92, q5e7809b290, q7267a69df6, qae5d4d3412, qe021595e94]
rules:
  - id: shop.dim_cust:habit.is_tst_21e8
    always: is_tst = 0
    applies_to: [shop.dim_cust, shop.cs_tkt, shop.fact_rev]
    source: shop
    statement: Always filter dim_cust, and join it for this in any query of cs_tkt or fact_rev.
    table: dim_cust
    mined: {kind: habit, follow: 57, of: 57, shown_by: [q05eae96a7b, q0f36fdb2bd, q18b0e7f14c, q199e4e2b1c, q1ca5692a33, q1e14c5f14e, q2442f36712, q290ed06ca6, q32ff9ff33d, q3561e1844b, q387864d56d, q3efc9415ea, q42d3fdbce5, q45df951794, q4949628d2a, q49714bf4d3, q49a1439134, q4d626b5ee1, q4d9988740b, q582582ef92, q593a67b3e5, q5c5815d5c3, q5e7809b290, q5f310a1a2b, q5f88d2a5f5, q63d341f558, q6e118bc317, q7267a69df6, q7597088b6f, q7dac691d9d]}
  - id: shop.fact_rev:habit.st_f790
    always: st <> 'X'
    applies_to: [shop.fact_rev, shop.fact_ln]
    source: shop
    statement: >-
      Always filter fact_rev, and join it for this in any query of fact_ln, unless asked for the other rows, as in "How
      many orders were cancelled, per channel?".
    table: fact_rev
    mined: {kind: habit, follow: 41, of: 41, shown_by: [q05eae96a7b, q18b0e7f14c, q199e4e2b1c, q1ca5692a33, q290ed06ca6, q32ff9ff33d, q387864d56d, q3efc9415ea, q42d3fdbce5, q45df951794, q49a1439134, q4d626b5ee1, q4d9988740b, q582582ef92, q593a67b3e5, q5c5815d5c3, q5e7809b290, q5f310a1a2b, q5f88d2a5f5, q63d341f558, q7267a69df6, q7597088b6f, q7dac691d9d, q8d1e41d897, q8da190d98a, q8ea75c90fa, q91733e948b, q9d21e1673f, qa2a59bb639, qa6373a76f7]}
  - id: shop.fact_rev:right_table
    kind: right_table
    applies_to: [shop.fact_rev]
    statement: Use fact_rev, not fact_rev_bak.
    instead_of: [shop.fact_rev_bak]
    mined: {kind: table, follow: 42, of: 42, shown_by: [q05eae96a7b, q18b0e7f14c, q199e4e2b1c, q1ca5692a33, q290ed06ca6, q32ff9ff33d, q387864d56d, q3efc9415ea, q42d3fdbce5, q45df951794, q49a1439134, q4d626b5ee1, q4d9988740b, q582582ef92, q593a67b3e5, q5c5815d5c3, q5e7809b290, q5f310a1a2b, q5f88d2a5f5, q63d341f558, q6e118bc317, q7267a69df6, q7597088b6f, q7dac691d9d, q8d1e41d897, q8da190d98a, q8ea75c90fa, q91733e948b, q9d21e1673f, qa2a59bb639]}
  - id: shop:measure.contribution:filter.is_tst_21e8
    always: is_tst = 0
    applies_to: ['shop:measure.contribution']
    source: shop
    statement: Every query of "contribution" has this filter.
    table: dim_cust
  - id: shop:measure.contribution:filter.st_f790
    always: st <> 'X'
    applies_to: ['shop:measure.contribution']
    source: shop
    statement: Every query of "contribution" has this filter.
    table: fact_rev
  - id: shop:metric.satisfaction:filter.is_tst_21e8
    always: is_tst = 0
    applies_to: ['shop:metric.satisfaction']
    source: shop
    statement: Every query of "satisfaction" has this filter.
    table: dim_cust
  - id: shop:measure.till:filter.is_tst_21e8
    always: is_tst = 0
    applies_to: ['shop:measure.till']
    source: shop
    statement: Every query of "till" has this filter.
    table: dim_cust
  - id: shop.dim_prod.lst_prc:scale
    kind: unit
    applies_to: [shop.dim_prod.lst_prc]
    statement: Read dim_prod.lst_prc in the team's unit.
    written_as: lst_prc / 100.0
    shown_by: [q23676fca33, q3176d4492e, q357add668c]
  - id: shop.fact_rev.amt:scale
    kind: unit
    applies_to: [shop.fact_rev.amt]
    statement: Read fact_rev.amt in the team's unit.
    written_as: amt / 100.0
    shown_by: [q1ca5692a33, q32ff9ff33d, q7dac691d9d, q8d1e41d897, q8da190d98a]
  - id: shop.fact_rev.dsc_amt:scale
    kind: unit
    applies_to: [shop.fact_rev.dsc_amt]
    statement: Read fact_rev.dsc_amt in the team's unit, for "discounts".
    written_as: dsc_amt / 100.0
    shown_by: [q63d341f558, qc5b0600250, qff7a416050]
  - id: shop.fact_rtn.rfd_amt:scale
    kind: unit
    applies_to: [shop.fact_rtn.rfd_amt]
    statement: Read fact_rtn.rfd_amt in the team's unit, for "refund".
    written_as: rfd_amt / 100.0
    shown_by: [q821bad41eb, qb57eed54cb, qd1a90413fa]
  - id: shop:fiscal_year
    source: shop
    when: [fiscal]
    statement: >-
      The fiscal year starts on 1 April, and is named for the year in which it ends, as in "How much did we refund in
      fiscal 2025?".
    written_as: rtn_dt >= '2024-04-01' AND rtn_dt < '2025-04-01'
    mined: {kind: calendar, follow: 6, of: 6, shown_by: [q4949628d2a, q4d626b5ee1, q582582ef92, q821bad41eb, qa2a59bb639, qff7a416050]}
  - id: shop:today
    source: shop
    when: [today]
    statement: Today is 2025-12-31. Use that date in place of the clock, also as the end of a recent period.
    written_as: opn_dt > DATE('2025-12-31', '-7 days')
    mined: {kind: calendar, follow: 5, of: 5, shown_by: [q85c3b3184f, qb7121f8a41, qda58920d76, qe021595e94, qfb2093c4a3]}
  - id: shop:style.ties
    source: shop
    when: [top]
    statement: A top N keeps ties and skips no place. Never cut it with LIMIT.
    written_as: DENSE_RANK() OVER (ORDER BY x DESC) <= n
    shown_by: [q2442f36712, q290ed06ca6, q387864d56d, q42d3fdbce5, q5e7809b290]
  - id: shop:style.shares
    source: shop
    when: [ratio]
    statement: Give a rate or a share in percent, rounded to 1 decimal place.
    written_as: ROUND(100.0 * part / whole, 1)
    shown_by: [q8ea75c90fa, q9d21e1673f, qd7708156fd, qe9b498dd74, qf7fe566843]
  - id: shop:style.sum_round_0_01
    applies_to: [shop.dim_prod.unit_cst, shop.fact_rev.amt, shop.fact_rev.frt_amt]
    when: [sum]
    statement: Give each total that uses unit_cst, amt or frt_amt rounded to 2 decimal places.
    written_as: ROUND(SUM(x), 2)
    shown_by: [q05eae96a7b, q17de7962c8, q32ff9ff33d, q3efc9415ea, q582582ef92, q5f310a1a2b, q7267a69df6, q8d1e41d897, q8da190d98a, q91733e948b, qa2a59bb639, qae5d4d3412, qe021595e94, qe7ede75bfa, qf80987de80]
