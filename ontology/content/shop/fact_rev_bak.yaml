terms:
  - id: shop.fact_rev_bak
    kind: entity
    name: Fact rev bak
  - id: shop.fact_rev_bak.id
    kind: dimension
    name: ID
  - id: shop.fact_rev_bak.cust
    kind: dimension
    name: Cust
  - id: shop.fact_rev_bak.ship_geo
    kind: dimension
    name: Ship geo
  - id: shop.fact_rev_bak.ord_dt
    kind: dimension
    name: Ord dt
  - id: shop.fact_rev_bak.st
    kind: dimension
    name: St
  - id: shop.fact_rev_bak.chnl
    kind: dimension
    name: Chnl
  - id: shop.fact_rev_bak.pay_mth
    kind: dimension
    name: Pay mth
  - id: shop.fact_rev_bak.amt
    kind: measure
    name: Amt
  - id: shop.fact_rev_bak.dsc_amt
    kind: measure
    name: Dsc amt
  - id: shop.fact_rev_bak.frt_amt
    kind: measure
    name: Frt amt
  - id: shop.fact_rev_bak.dlv_days
    kind: dimension
    name: Dlv days
mappings:
  - id: shop.fact_rev_bak:table
    term: shop.fact_rev_bak
    source: shop
    table: fact_rev_bak
    evidence: ['shop.fact_rev_bak:columns']
  - id: shop.fact_rev_bak.id:column
    term: shop.fact_rev_bak.id
    source: shop
    table: fact_rev_bak
    column: id
    type: INTEGER
    evidence: ['shop.fact_rev_bak:columns']
  - id: shop.fact_rev_bak.cust:column
    term: shop.fact_rev_bak.cust
    source: shop
    table: fact_rev_bak
    column: cust
    type: INTEGER
    evidence: ['shop.fact_rev_bak:columns']
  - id: shop.fact_rev_bak.ship_geo:column
    term: shop.fact_rev_bak.ship_geo
    source: shop
    table: fact_rev_bak
    column: ship_geo
    type: INTEGER
    evidence: ['shop.fact_rev_bak:columns']
  - id: shop.fact_rev_bak.ord_dt:column
    term: shop.fact_rev_bak.ord_dt
    source: shop
    table: fact_rev_bak
    column: ord_dt
    type: DATE
    evidence: ['shop.fact_rev_bak:columns']
  - id: shop.fact_rev_bak.st:column
    term: shop.fact_rev_bak.st
    source: shop
    table: fact_rev_bak
    column: st
    type: TEXT
    evidence: ['shop.fact_rev_bak:columns', 'shop.fact_rev_bak.st:codes']
  - id: shop.fact_rev_bak.chnl:column
    term: shop.fact_rev_bak.chnl
    source: shop
    table: fact_rev_bak
    column: chnl
    type: TEXT
    evidence: ['shop.fact_rev_bak:columns', 'shop.fact_rev_bak.chnl:codes']
  - id: shop.fact_rev_bak.pay_mth:column
    term: shop.fact_rev_bak.pay_mth
    source: shop
    table: fact_rev_bak
    column: pay_mth
    type: TEXT
    evidence: ['shop.fact_rev_bak:columns', 'shop.fact_rev_bak.pay_mth:codes']
  - id: shop.fact_rev_bak.amt:column
    term: shop.fact_rev_bak.amt
    source: shop
    table: fact_rev_bak
    column: amt
    type: INTEGER
    evidence: ['shop.fact_rev_bak:columns']
  - id: shop.fact_rev_bak.dsc_amt:column
    term: shop.fact_rev_bak.dsc_amt
    source: shop
    table: fact_rev_bak
    column: dsc_amt
    type: INTEGER
    evidence: ['shop.fact_rev_bak:columns']
  - id: shop.fact_rev_bak.frt_amt:column
    term: shop.fact_rev_bak.frt_amt
    source: shop
    table: fact_rev_bak
    column: frt_amt
    type: INTEGER
    evidence: ['shop.fact_rev_bak:columns']
  - id: shop.fact_rev_bak.dlv_days:column
    term: shop.fact_rev_bak.dlv_days
    source: shop
    table: fact_rev_bak
    column: dlv_days
    type: INTEGER
    evidence: ['shop.fact_rev_bak:columns']
constraints:
  - id: shop.fact_rev_bak:grain
    kind: grain
    applies_to: [shop.fact_rev_bak]
    statement: One row per id.
    columns: [id]
    evidence: ['shop.fact_rev_bak:unique']
  - id: shop.fact_rev_bak.ord_dt:range
    kind: values
    applies_to: [shop.fact_rev_bak.ord_dt]
    statement: Its dates start in 2024.
    evidence: ['shop.fact_rev_bak.ord_dt:range.seen']
  - id: shop.fact_rev_bak.amt:whole_amounts
    kind: observation
    applies_to: [shop.fact_rev_bak.amt]
    statement: Amounts are large whole numbers, so they may be in cents.
    evidence: ['shop.fact_rev_bak:columns']
  - id: shop.fact_rev_bak.dlv_days:unit
    kind: unit
    applies_to: [shop.fact_rev_bak.dlv_days]
    statement: In days, by its name.
    evidence: ['shop.fact_rev_bak:columns']
relations:
  - id: shop.fact_rev_bak:copy
    type: equivalence
    from: shop.fact_rev_bak
    to: shop.fact_rev
    statement: fact_rev_bak looks like an old copy of fact_rev, by its name and its columns.
    evidence: ['shop.fact_rev_bak:columns', 'shop.fact_rev:columns']
  - id: shop.fact_rev_bak.ship_geo:join.dim_geo.id
    type: association
    from: shop.fact_rev_bak
    to: shop.dim_geo
    join: {from_columns: [ship_geo], to_columns: [id], cardinality: many_to_one}
    evidence: ['shop.fact_rev_bak.ship_geo:matches.dim_geo.id']
  - id: shop.fact_rev_bak.cust:join.dim_cust.id
    type: association
    from: shop.fact_rev_bak
    to: shop.dim_cust
    join: {from_columns: [cust], to_columns: [id], cardinality: many_to_one}
    evidence: ['shop.fact_rev_bak.cust:matches.dim_cust.id']
evidence:
  - id: shop.fact_rev_bak:columns
    source: shop
    query: SELECT t.id, t.cust, t.ship_geo, t.ord_dt, t.st, t.chnl, t.pay_mth, t.amt, t.dsc_amt, t.frt_amt, t.dlv_days FROM fact_rev_bak t LIMIT 1
    expect: {runs: true}
  - id: shop.fact_rev_bak:unique
    source: shop
    query: SELECT t.id FROM fact_rev_bak t
    expect: {unique: true}
  - id: shop.fact_rev_bak.st:codes
    source: shop
    query: SELECT t.st, COUNT(*) FROM fact_rev_bak t GROUP BY 1
    expect: {codes: [P, R, X]}
    observed: {P: 2149, X: 200, R: 150}
  - id: shop.fact_rev_bak.chnl:codes
    source: shop
    query: SELECT t.chnl, COUNT(*) FROM fact_rev_bak t GROUP BY 1
    expect: {codes: [APP, MKT, WEB]}
    observed: {WEB: 1498, APP: 753, MKT: 248}
  - id: shop.fact_rev_bak.pay_mth:codes
    source: shop
    query: SELECT t.pay_mth, COUNT(*) FROM fact_rev_bak t GROUP BY 1
    expect: {codes: [CC, INV, PP]}
    observed: {CC: 861, PP: 827, INV: 811}
  - id: shop.fact_rev_bak.ord_dt:range.seen
    source: shop
    query: SELECT MIN(t.ord_dt) AS starts, MAX(t.ord_dt) AS reaches FROM fact_rev_bak t
    expect: {runs: true}
    observed: {starts: '2024-01-01', reaches: '2025-03-31'}
  - id: shop.fact_rev_bak.ship_geo:matches.dim_geo.id
    source: shop
    query: SELECT AVG(CASE WHEN t.id IS NULL THEN 0 ELSE 1e0 END) FROM fact_rev_bak f LEFT JOIN (SELECT DISTINCT t.id FROM dim_geo t) t ON f.ship_geo = t.id WHERE f.ship_geo IS NOT NULL
    expect: {min_match: 0.95}
    observed: 1.0
  - id: shop.fact_rev_bak.cust:matches.dim_cust.id
    source: shop
    query: SELECT AVG(CASE WHEN t.id IS NULL THEN 0 ELSE 1e0 END) FROM fact_rev_bak f LEFT JOIN (SELECT DISTINCT t.id FROM dim_cust t) t ON f.cust = t.id WHERE f.cust IS NOT NULL
    expect: {min_match: 0.95}
    observed: 1.0
