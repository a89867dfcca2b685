version: 2
table: shop.orders
key: [id]
columns:
  id: BIGINT
  buyer_id: {type: BIGINT, joins: {to: buyers.id, matched: 1.0}}
  placed: {type: DATE, dates_seen: ['2024-01-10', '2024-12-10']}
  status: {type: VARCHAR, codes: {paid: 20, void: 4}}
  c1: {type: BIGINT, kind: measure}
  c3: {type: BIGINT, kind: measure}
  c4: {type: BIGINT, kind: measure}
  c5: {type: BIGINT, kind: measure}
  c6: {type: BIGINT, kind: measure}
  c7: {type: BIGINT, kind: measure}
  c8: {type: BIGINT, kind: measure, unit: cents}
  c9: {type: BIGINT, kind: measure, joins: [{to: buyers.id, and: {status: area}, status: rejected}]}
  c10: {type: BIGINT, kind: measure, names: [tenth], definition: The tenth figure.}
  c11: {type: BIGINT, kind: measure}
  c12: {type: BIGINT, kind: measure}
  c13: {type: BIGINT, kind: measure}
  c14: {type: BIGINT, kind: measure}
