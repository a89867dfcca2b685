terms:
  - id: shop.dim_cust
    kind: entity
    name: Dim cust
  - id: shop.dim_cust.id
    kind: dimension
    name: ID
  - id: shop.dim_cust.cust_nm
    kind: dimension
    name: Cust nm
  - id: shop.dim_cust.eml
    kind: dimension
    name: Eml
  - id: shop.dim_cust.home_geo
    kind: dimension
    name: Home geo
  - id: shop.dim_cust.seg_cd
    kind: dimension
    name: Seg cd
  - id: shop.dim_cust.acq_src
    kind: dimension
    name: Acq src
  - id: shop.dim_cust.reg_dt
    kind: dimension
    name: Reg dt
  - id: shop.dim_cust.is_tst
    kind: dimension
    name: Is tst
mappings:
  - id: shop.dim_cust:table
    term: shop.dim_cust
    source: shop
    table: dim_cust
    evidence: ['shop.dim_cust:columns']
  - id: shop.dim_cust.id:column
    term: shop.dim_cust.id
    source: shop
    table: dim_cust
    column: id
    type: INTEGER
    evidence: ['shop.dim_cust:columns']
  - id: shop.dim_cust.cust_nm:column
    term: shop.dim_cust.cust_nm
    source: shop
    table: dim_cust
    column: cust_nm
    type: TEXT
    personal: true
    evidence: ['shop.dim_cust:columns']
  - id: shop.dim_cust.eml:column
    term: shop.dim_cust.eml
    source: shop
    table: dim_cust
    column: eml
    type: TEXT
    personal: true
    evidence: ['shop.dim_cust:columns']
  - id: shop.dim_cust.home_geo:column
    term: shop.dim_cust.home_geo
    source: shop
    table: dim_cust
    column: home_geo
    type: INTEGER
    evidence: ['shop.dim_cust:columns']
  - id: shop.dim_cust.seg_cd:column
    term: shop.dim_cust.seg_cd
    source: shop
    table: dim_cust
    column: seg_cd
    type: TEXT
    evidence: ['shop.dim_cust:columns', 'shop.dim_cust.seg_cd:codes']
  - id: shop.dim_cust.acq_src:column
    term: shop.dim_cust.acq_src
    source: shop
    table: dim_cust
    column: acq_src
    type: TEXT
    evidence: ['shop.dim_cust:columns', 'shop.dim_cust.acq_src:codes']
  - id: shop.dim_cust.reg_dt:column
    term: shop.dim_cust.reg_dt
    source: shop
    table: dim_cust
    column: reg_dt
    type: DATE
    evidence: ['shop.dim_cust:columns']
  - id: shop.dim_cust.is_tst:column
    term: shop.dim_cust.is_tst
    source: shop
    table: dim_cust
    column: is_tst
    type: INTEGER
    evidence: ['shop.dim_cust:columns', 'shop.dim_cust.is_tst:codes']
constraints:
  - id: shop.dim_cust:grain
    kind: grain
    applies_to: [shop.dim_cust]
    statement: One row per id.
    columns: [id]
    evidence: ['shop.dim_cust:unique']
  - id: shop.dim_cust.reg_dt:range
    kind: values
    applies_to: [shop.dim_cust.reg_dt]
    statement: Its dates start in 2023.
    evidence: ['shop.dim_cust.reg_dt:range.seen']
relations:
  - id: shop.dim_cust.home_geo:join.dim_geo.id
    type: association
    from: shop.dim_cust
    to: shop.dim_geo
    join: {from_columns: [home_geo], to_columns: [id], cardinality: many_to_one}
    evidence: ['shop.dim_cust.home_geo:matches.dim_geo.id']
evidence:
  - id: shop.dim_cust:columns
    source: shop
    query: SELECT t.id, t.cust_nm, t.eml, t.home_geo, t.seg_cd, t.acq_src, t.reg_dt, t.is_tst FROM dim_cust t LIMIT 1
    expect: {runs: true}
  - id: shop.dim_cust:unique
    source: shop
    query: SELECT t.id FROM dim_cust t
    expect: {unique: true}
  - id: shop.dim_cust.seg_cd:codes
    source: shop
    query: SELECT t.seg_cd, COUNT(*) FROM dim_cust t GROUP BY 1
    expect: {codes: [CF, OF, RT]}
    observed: {RT: 284, CF: 84, OF: 32}
  - id: shop.dim_cust.acq_src:codes
    source: shop
    query: SELECT t.acq_src, COUNT(*) FROM dim_cust t GROUP BY 1
    expect: {codes: [ADS, NWS, REF, SEO]}
    observed: {REF: 109, SEO: 100, ADS: 99, NWS: 92}
  - id: shop.dim_cust.is_tst:codes
    source: shop
    query: SELECT t.is_tst, COUNT(*) FROM dim_cust t GROUP BY 1
    expect: {codes: [0, 1]}
    observed: {'0': 390, '1': 10}
  - id: shop.dim_cust.reg_dt:range.seen
    source: shop
    query: SELECT MIN(t.reg_dt) AS starts, MAX(t.reg_dt) AS reaches FROM dim_cust t
    expect: {runs: true}
    observed: {starts: '2023-01-02', reaches: '2023-12-31'}
  - id: shop.dim_cust.home_geo:matches.dim_geo.id
    source: shop
    query: SELECT AVG(CASE WHEN t.id IS NULL THEN 0 ELSE 1e0 END) FROM dim_cust f LEFT JOIN (SELECT DISTINCT t.id FROM dim_geo t) t ON f.home_geo = t.id WHERE f.home_geo IS NOT NULL
    expect: {min_match: 0.95}
    observed: 1.0
