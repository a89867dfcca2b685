version: 2
evidence:
  - id: shop:example.q7267a69df6
    kind: example
    source: shop
    question: What did the till take in March 2025?
    query: >-
      SELECT ROUND(SUM(o.amt + o.frt_amt) / 100.0, 2)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y-%m', o.ord_dt) = '2025-03'
  - id: shop:example.q3efc9415ea
    kind: example
    source: shop
    question: Split the till by sales channel, please.
    query: >-
      SELECT o.chnl, ROUND(SUM(o.amt + o.frt_amt) / 100.0, 2)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      WHERE c.is_tst = 0 AND o.st != 'X'
      GROUP BY o.chnl
  - id: shop:example.q582582ef92
    kind: example
    source: shop
    question: Finance wants the till for fiscal 2025, one line per country.
    query: >-
      SELECT g.ctry, ROUND(SUM(o.amt + o.frt_amt) / 100.0, 2)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      JOIN dim_geo g ON g.id = o.ship_geo
      WHERE o.st <> 'X' AND c.is_tst = 0 AND o.ord_dt >= '2024-04-01' AND o.ord_dt < '2025-04-01'
      GROUP BY 1
  - id: shop:example.qae5d4d3412
    kind: example
    source: shop
    question: How much of a till do trade customers bring us?
    query: >-
      SELECT ROUND(SUM(o.amt + o.frt_amt) / 100.0, 2)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd IN ('CF', 'OF')
  - id: shop:example.qe021595e94
    kind: example
    source: shop
    question: Till over the last 30 days, day by day
    query: >-
      SELECT o.ord_dt, ROUND(SUM(o.amt + o.frt_amt) / 100.0, 2)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      WHERE o.st <> 'X' AND c.is_tst = 0 AND o.ord_dt > date('2025-12-31', '-30 days')
      GROUP BY 1
      ORDER BY 1
  - id: shop:example.q5e7809b290
    kind: example
    source: shop
    question: Top 3 cities by till?
    query: >-
      SELECT name
      FROM (SELECT g.city AS name, DENSE_RANK() OVER (ORDER BY SUM(o.amt + o.frt_amt) DESC) AS place
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      JOIN dim_geo g ON g.id = o.ship_geo
      WHERE o.st <> 'X' AND c.is_tst = 0
      GROUP BY 1)
      WHERE place <= 3
  - id: shop:example.q7597088b6f
    kind: example
    source: shop
    question: How many orders did we get in 2024?
    query: >-
      SELECT COUNT(*)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      WHERE o.st <> 'X' AND c.is_tst = 0 AND o.ord_dt LIKE '2024%'
  - id: shop:example.q7dac691d9d
    kind: example
    source: shop
    question: What does an order come to on average, by way of paying?
    query: >-
      SELECT o.pay_mth, ROUND(AVG(o.amt) / 100.0, 2)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      WHERE c.is_tst = 0 AND o.st != 'X'
      GROUP BY 1
  - id: shop:example.qff7a416050
    kind: example
    source: shop
    question: How much have we given away in discounts in fiscal 2026?
    query: >-
      SELECT ROUND(SUM(o.dsc_amt) / 100.0, 2)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      WHERE o.st <> 'X' AND c.is_tst = 0 AND o.ord_dt >= '2025-04-01' AND o.ord_dt < '2026-04-01'
  - id: shop:example.qe6bf917eac
    kind: example
    source: shop
    question: Which month had the largest sum of discounts?
    query: >-
      SELECT strftime('%Y-%m', o.ord_dt)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      WHERE o.st <> 'X' AND c.is_tst = 0
      GROUP BY 1
      ORDER BY SUM(o.dsc_amt) DESC LIMIT 1
  - id: shop:example.qc5b0600250
    kind: example
    source: shop
    question: Show the mean discount that each customer segment gets.
    query: >-
      SELECT c.seg_cd, ROUND(AVG(o.dsc_amt) / 100.0, 2)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      WHERE NOT o.st = 'X' AND c.is_tst = 0
      GROUP BY 1
  - id: shop:example.q63d341f558
    kind: example
    source: shop
    question: Are discounts larger in some regions? Totals will do.
    query: >-
      SELECT g.rgn, ROUND(SUM(o.dsc_amt) / 100.0, 2)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      JOIN dim_geo g ON g.id = o.ship_geo
      WHERE o.st <> 'X' AND c.is_tst = 0
      GROUP BY 1
  - id: shop:example.q8d1e41d897
    kind: example
    source: shop
    question: What is the value of the goods we shipped to Zurich?
    query: >-
      SELECT ROUND(SUM(o.amt) / 100.0, 2)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      JOIN dim_geo g ON g.id = o.ship_geo
      WHERE o.st <> 'X' AND c.is_tst = 0 AND g.city = 'Zürich'
  - id: shop:example.q1ca5692a33
    kind: example
    source: shop
    question: Biggest single order so far, in euros?
    query: SELECT MAX(o.amt) / 100.0 FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0
  - id: shop:example.qfb2093c4a3
    kind: example
    source: shop
    question: How many different people bought something in the past 90 days?
    query: >-
      SELECT COUNT(DISTINCT o.cust)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      WHERE o.st <> 'X' AND c.is_tst = 0 AND o.ord_dt > date('2025-12-31', '-90 days')
  - id: shop:example.q6e118bc317
    kind: example
    source: shop
    question: How many orders were cancelled, per channel?
    query: >-
      SELECT o.chnl, COUNT(*)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      WHERE o.st = 'X' AND c.is_tst = 0
      GROUP BY 1
  - id: shop:example.q8ea75c90fa
    kind: example
    source: shop
    question: What share of orders ship with no postage?
    query: >-
      SELECT ROUND(100.0 * SUM(o.frt_amt = 0) / COUNT(*), 1)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      WHERE o.st <> 'X' AND c.is_tst = 0
  - id: shop:example.q8da190d98a
    kind: example
    source: shop
    question: Order value by the country where the customer lives
    query: >-
      SELECT h.ctry, ROUND(SUM(o.amt) / 100.0, 2)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      JOIN dim_geo h ON h.id = c.home_geo
      WHERE o.st <> 'X' AND c.is_tst = 0
      GROUP BY 1
  - id: shop:example.qb43a008f6a
    kind: example
    source: shop
    question: How many customers have ordered more than 12 times?
    query: >-
      WITH counted AS (SELECT o.cust, COUNT(*) AS n
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      WHERE o.st <> 'X' AND c.is_tst = 0
      GROUP BY 1)
      SELECT COUNT(*)
      FROM counted
      WHERE n > 12
  - id: shop:example.q5c5815d5c3
    kind: example
    source: shop
    question: Count the hampers that came in through the app.
    query: >-
      SELECT COUNT(*)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      WHERE o.st <> 'X' AND c.is_tst = 0 AND o.amt >= 30000 AND o.chnl = 'APP'
  - id: shop:example.qa6373a76f7
    kind: example
    source: shop
    question: Where do hampers go? I need a count for each region.
    query: >-
      SELECT g.rgn, COUNT(*)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      JOIN dim_geo g ON g.id = o.ship_geo
      WHERE c.is_tst = 0 AND o.st != 'X' AND o.amt >= 30000
      GROUP BY 1
  - id: shop:example.q49a1439134
    kind: example
    source: shop
    question: Do we deliver a hamper any faster than 4 days on average? Give me the mean.
    query: >-
      SELECT AVG(o.dlv_days)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      WHERE o.st <> 'X' AND c.is_tst = 0 AND o.amt > 29999
  - id: shop:example.q4d626b5ee1
    kind: example
    source: shop
    question: What percentage of fiscal 2025 orders were hampers?
    query: >-
      SELECT ROUND(100.0 * SUM(o.amt >= 30000) / COUNT(*), 1)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      WHERE o.st <> 'X' AND c.is_tst = 0 AND o.ord_dt >= '2024-04-01' AND o.ord_dt < '2025-04-01'
  - id: shop:example.qd2e0272859
    kind: example
    source: shop
    question: List the dates of hampers that were paid on invoice.
    query: >-
      SELECT DISTINCT o.ord_dt
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      WHERE o.st <> 'X' AND c.is_tst = 0 AND 30000 <= o.amt AND o.pay_mth = 'INV'
      ORDER BY 1
  - id: shop:example.qda58920d76
    kind: example
    source: shop
    question: How many parcels arrived late in the last 60 days?
    query: >-
      SELECT COUNT(*)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      WHERE o.st <> 'X' AND c.is_tst = 0 AND o.dlv_days > 6 AND o.ord_dt > date('2025-12-31', '-60 days')
  - id: shop:example.q9d21e1673f
    kind: example
    source: shop
    question: Late delivery rate for each country
    query: >-
      SELECT g.ctry, ROUND(100.0 * SUM(o.dlv_days > 6) / COUNT(*), 1)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      JOIN dim_geo g ON g.id = o.ship_geo
      WHERE o.st <> 'X' AND c.is_tst = 0
      GROUP BY 1
  - id: shop:example.q290ed06ca6
    kind: example
    source: shop
    question: Which are the top 2 regions for late deliveries?
    query: >-
      SELECT name
      FROM (SELECT g.rgn AS name, DENSE_RANK() OVER (ORDER BY COUNT(*) DESC) AS place
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      JOIN dim_geo g ON g.id = o.ship_geo
      WHERE o.st <> 'X' AND c.is_tst = 0 AND o.dlv_days >= 7
      GROUP BY 1)
      WHERE place <= 2
  - id: shop:example.q5f88d2a5f5
    kind: example
    source: shop
    question: Has any trade account had a late order? Give their ids.
    query: >-
      SELECT DISTINCT c.id
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd IN ('CF', 'OF') AND o.dlv_days > 6
  - id: shop:example.q32ff9ff33d
    kind: example
    source: shop
    question: What are the late orders worth?
    query: >-
      SELECT ROUND(SUM(o.amt) / 100.0, 2)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      WHERE c.is_tst = 0 AND o.st != 'X' AND o.dlv_days > 6
  - id: shop:example.q4d9988740b
    kind: example
    source: shop
    question: Typical days to deliver, channel against channel
    query: >-
      SELECT o.chnl, AVG(o.dlv_days)
      FROM fact_rev o
      JOIN dim_cust c ON c.id = o.cust
      WHERE o.st <> 'X' AND c.is_tst = 0
      GROUP BY 1
  - id: shop:example.q18b0e7f14c
    kind: example
    source: shop
    question: How many Moka Pots have we sold?
    query: >-
      SELECT SUM(l.qty)
      FROM fact_ln l
      JOIN fact_rev o ON o.id = l.rev_id
      JOIN dim_cust c ON c.id = o.cust
      JOIN dim_prod p ON p.id = l.prod_id
      WHERE o.st <> 'X' AND c.is_tst = 0 AND p.prod_nm = 'Moka Pot'
  - id: shop:example.q42d3fdbce5
    kind: example
    source: shop
    question: Our top 5 products by units
    query: >-
      SELECT name
      FROM (SELECT p.prod_nm AS name, DENSE_RANK() OVER (ORDER BY SUM(l.qty) DESC) AS place
      FROM fact_ln l
      JOIN fact_rev o ON o.id = l.rev_id
      JOIN dim_cust c ON c.id = o.cust
      JOIN dim_prod p ON p.id = l.prod_id
      WHERE o.st <> 'X' AND c.is_tst = 0
      GROUP BY 1)
      WHERE place <= 5
  - id: shop:example.q5f310a1a2b
    kind: example
    source: shop
    question: What is the contribution of each category?
    query: >-
      SELECT k.cat_nm, ROUND(SUM(l.ln_amt - l.qty * p.unit_cst) / 100.0, 2)
      FROM fact_ln l
      JOIN fact_rev o ON o.id = l.rev_id
      JOIN dim_cust c ON c.id = o.cust
      JOIN dim_prod p ON p.id = l.prod_id
      JOIN dim_cat k ON k.id = p.cat_id
      WHERE o.st <> 'X' AND c.is_tst = 0
      GROUP BY 1
  - id: shop:example.q05eae96a7b
    kind: example
    source: shop
    question: How did contribution develop from month to month in 2025?
    query: >-
      SELECT strftime('%m', o.ord_dt), ROUND(SUM(l.ln_amt - l.qty * p.unit_cst) / 100.0, 2)
      FROM fact_ln l
      JOIN fact_rev o ON o.id = l.rev_id
      JOIN dim_cust c ON c.id = o.cust
      JOIN dim_prod p ON p.id = l.prod_id
      WHERE c.is_tst = 0 AND o.st != 'X' AND o.ord_dt >= '2025-01-01'
      GROUP BY 1
  - id: shop:example.q91733e948b
    kind: example
    source: shop
    question: Do marketplace sales earn us anything? Tell me their contribution.
    query: >-
      SELECT ROUND(SUM(l.ln_amt - l.qty * p.unit_cst) / 100.0, 2)
      FROM fact_ln l
      JOIN fact_rev o ON o.id = l.rev_id
      JOIN dim_cust c ON c.id = o.cust
      JOIN dim_prod p ON p.id = l.prod_id
      WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT'
  - id: shop:example.qa2a59bb639
    kind: example
    source: shop
    question: Contribution from Beans in fiscal 2025
    query: >-
      SELECT ROUND(SUM(l.ln_amt - l.qty * p.unit_cst) / 100.0, 2)
      FROM fact_ln l
      JOIN fact_rev o ON o.id = l.rev_id
      JOIN dim_cust c ON c.id = o.cust
      JOIN dim_prod p ON p.id = l.prod_id
      JOIN dim_cat k ON k.id = p.cat_id
      WHERE o.st <> 'X' AND c.is_tst = 0 AND k.cat_nm = 'Beans' AND o.ord_dt >= '2024-04-01' AND o.ord_dt < '2025-04-01'
  - id: shop:example.q387864d56d
    kind: example
    source: shop
    question: Name the top 3 articles for contribution.
    query: >-
      SELECT name
      FROM (SELECT p.prod_nm AS name, DENSE_RANK() OVER (ORDER BY SUM(l.ln_amt - l.qty * p.unit_cst) DESC) AS place
      FROM fact_ln l
      JOIN fact_rev o ON o.id = l.rev_id
      JOIN dim_cust c ON c.id = o.cust
      JOIN dim_prod p ON p.id = l.prod_id
      WHERE o.st <> 'X' AND c.is_tst = 0
      GROUP BY 1)
      WHERE place <= 3
  - id: shop:example.q45df951794
    kind: example
    source: shop
    question: What do trade buyers pick? Units for each category.
    query: >-
      SELECT k.cat_nm, SUM(l.qty)
      FROM fact_ln l
      JOIN fact_rev o ON o.id = l.rev_id
      JOIN dim_cust c ON c.id = o.cust
      JOIN dim_prod p ON p.id = l.prod_id
      JOIN dim_cat k ON k.id = p.cat_id
      WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd IN ('CF', 'OF')
      GROUP BY 1
  - id: shop:example.qb7121f8a41
    kind: example
    source: shop
    question: Are we still selling discontinued products? Units in the past 14 days, by name.
    query: >-
      SELECT p.prod_nm, SUM(l.qty)
      FROM fact_ln l
      JOIN fact_rev o ON o.id = l.rev_id
      JOIN dim_cust c ON c.id = o.cust
      JOIN dim_prod p ON p.id = l.prod_id
      WHERE o.st <> 'X' AND c.is_tst = 0 AND p.eol = 1 AND o.ord_dt > date('2025-12-31', '-14 days')
      GROUP BY 1
  - id: shop:example.q593a67b3e5
    kind: example
    source: shop
    question: On average, how many lines does an order have?
    query: >-
      SELECT AVG(n)
      FROM (SELECT COUNT(*) AS n
      FROM fact_ln l
      JOIN fact_rev o ON o.id = l.rev_id
      JOIN dim_cust c ON c.id = o.cust
      WHERE o.st <> 'X' AND c.is_tst = 0
      GROUP BY o.id)
  - id: shop:example.q33b3e30225
    kind: example
    source: shop
    question: Which discontinued items were priced above 50 euros?
    query: SELECT prod_nm FROM dim_prod WHERE eol = 1 AND lst_prc > 5000
  - id: shop:example.q357add668c
    kind: example
    source: shop
    question: Give me the price list for Kettles.
    query: >-
      SELECT p.prod_nm, p.lst_prc / 100.0
      FROM dim_prod p
      JOIN dim_cat k ON k.id = p.cat_id
      WHERE k.cat_nm = 'Kettles'
  - id: shop:example.q3176d4492e
    kind: example
    source: shop
    question: Cheapest and dearest price in every category
    query: >-
      SELECT k.cat_nm, MIN(p.lst_prc) / 100.0, MAX(p.lst_prc) / 100.0
      FROM dim_prod p
      JOIN dim_cat k ON k.id = p.cat_id
      GROUP BY 1
  - id: shop:example.q23676fca33
    kind: example
    source: shop
    question: What does the Tamper list at?
    query: SELECT lst_prc / 100.0 FROM dim_prod WHERE prod_nm = 'Tamper'
  - id: shop:example.q821bad41eb
    kind: example
    source: shop
    question: How much did we refund in fiscal 2025?
    query: SELECT ROUND(SUM(rfd_amt) / 100.0, 2) FROM fact_rtn WHERE rtn_dt >= '2024-04-01' AND rtn_dt < '2025-04-01'
  - id: shop:example.q2226094432
    kind: example
    source: shop
    question: Why do people send things back? Count the reasons.
    query: SELECT rsn_cd, COUNT(*) FROM fact_rtn GROUP BY rsn_cd
  - id: shop:example.qb57eed54cb
    kind: example
    source: shop
    question: Refunds for returns that were our fault, month by month
    query: >-
      SELECT strftime('%Y-%m', rtn_dt), ROUND(SUM(rfd_amt) / 100.0, 2)
      FROM fact_rtn
      WHERE rsn_cd IN ('DMG', 'WRG')
      GROUP BY 1
  - id: shop:example.qd7708156fd
    kind: example
    source: shop
    question: What share of returns is our fault?
    query: SELECT ROUND(100.0 * SUM(rsn_cd IN ('DMG', 'WRG')) / COUNT(*), 1) FROM fact_rtn
  - id: shop:example.q273ac30f7c
    kind: example
    source: shop
    question: When did the latest return that was our fault come in?
    query: SELECT MAX(rtn_dt) FROM fact_rtn WHERE rsn_cd = 'WRG' OR rsn_cd = 'DMG'
  - id: shop:example.qafcb9a19df
    kind: example
    source: shop
    question: Which countries return goods through our fault, and how often?
    query: >-
      SELECT g.ctry, COUNT(*)
      FROM fact_rtn r
      JOIN fact_rev o ON o.id = r.rev_id
      JOIN dim_cust c ON c.id = o.cust
      JOIN dim_geo g ON g.id = o.ship_geo
      WHERE o.st <> 'X' AND c.is_tst = 0 AND r.rsn_cd IN ('WRG', 'DMG')
      GROUP BY 1
  - id: shop:example.qd1a90413fa
    kind: example
    source: shop
    question: What is the usual size of a refund?
    query: SELECT ROUND(AVG(rfd_amt) / 100.0, 2) FROM fact_rtn
  - id: shop:example.q199e4e2b1c
    kind: example
    source: shop
    question: How many days pass between an order and its return?
    query: >-
      SELECT AVG(julianday(r.rtn_dt) - julianday(o.ord_dt))
      FROM fact_rtn r
      JOIN fact_rev o ON o.id = r.rev_id
      JOIN dim_cust c ON c.id = o.cust
      WHERE o.st <> 'X' AND c.is_tst = 0
  - id: shop:example.q8b24ae8a7a
    kind: example
    source: shop
    question: What is our satisfaction score?
    query: SELECT AVG(NULLIF(t.csat, 0)) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0
  - id: shop:example.q49714bf4d3
    kind: example
    source: shop
    question: Does satisfaction differ with the priority of a ticket?
    query: >-
      SELECT t.pri, AVG(NULLIF(t.csat, 0))
      FROM cs_tkt t
      JOIN dim_cust c ON c.id = t.cust_id
      WHERE c.is_tst = 0
      GROUP BY 1
  - id: shop:example.q4949628d2a
    kind: example
    source: shop
    question: Satisfaction among trade accounts in fiscal 2026
    query: >-
      SELECT AVG(NULLIF(t.csat, 0))
      FROM cs_tkt t
      JOIN dim_cust c ON c.id = t.cust_id
      WHERE c.is_tst = 0 AND c.seg_cd IN ('CF', 'OF') AND t.opn_dt >= '2025-04-01' AND t.opn_dt < '2026-04-01'
  - id: shop:example.qe16a0a38f2
    kind: example
    source: shop
    question: Plot satisfaction by month for me.
    query: >-
      SELECT strftime('%Y-%m', t.opn_dt), AVG(NULLIF(t.csat, 0))
      FROM cs_tkt t
      JOIN dim_cust c ON c.id = t.cust_id
      WHERE c.is_tst = 0
      GROUP BY 1
  - id: shop:example.q85c3b3184f
    kind: example
    source: shop
    question: How many tickets were opened in the last 7 days?
    query: >-
      SELECT COUNT(*)
      FROM cs_tkt t
      JOIN dim_cust c ON c.id = t.cust_id
      WHERE c.is_tst = 0 AND t.opn_dt > date('2025-12-31', '-7 days')
  - id: shop:example.q84ee6c1bf4
    kind: example
    source: shop
    question: How long do P1 tickets take to solve?
    query: SELECT AVG(t.res_hrs) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND t.pri = 'P1'
  - id: shop:example.qe9b498dd74
    kind: example
    source: shop
    question: What proportion of tickets breached?
    query: >-
      SELECT ROUND(100.0 * SUM(t.res_hrs > 48) / COUNT(*), 1)
      FROM cs_tkt t
      JOIN dim_cust c ON c.id = t.cust_id
      WHERE c.is_tst = 0
  - id: shop:example.q0f36fdb2bd
    kind: example
    source: shop
    question: Count the breaches at each priority.
    query: >-
      SELECT t.pri, COUNT(*)
      FROM cs_tkt t
      JOIN dim_cust c ON c.id = t.cust_id
      WHERE c.is_tst = 0 AND t.res_hrs > 48
      GROUP BY 1
  - id: shop:example.q9482542924
    kind: example
    source: shop
    question: Which customers have suffered more than one breach?
    query: >-
      SELECT c.id
      FROM cs_tkt t
      JOIN dim_cust c ON c.id = t.cust_id
      WHERE c.is_tst = 0 AND t.res_hrs > 48
      GROUP BY 1
      HAVING COUNT(*) > 1
  - id: shop:example.qd8bae98d86
    kind: example
    source: shop
    question: When was the first breached ticket of 2025 opened?
    query: >-
      SELECT MIN(t.opn_dt)
      FROM cs_tkt t
      JOIN dim_cust c ON c.id = t.cust_id
      WHERE c.is_tst = 0 AND t.res_hrs > 48 AND t.opn_dt >= '2025-01-01'
  - id: shop:example.qf145931d35
    kind: example
    source: shop
    question: What is running low in Hamburg?
    query: SELECT p.prod_nm FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id WHERE i.whs = 'HAM' AND i.qoh < i.rop
  - id: shop:example.q40c80da131
    kind: example
    source: shop
    question: For each warehouse, how many lines are running low?
    query: SELECT whs, COUNT(*) FROM inv_pos WHERE qoh < rop GROUP BY whs
  - id: shop:example.q79b3bf9405
    kind: example
    source: shop
    question: Is any of the Grinders running low, and where?
    query: >-
      SELECT p.prod_nm, i.whs
      FROM inv_pos i
      JOIN dim_prod p ON p.id = i.prod_id
      JOIN dim_cat k ON k.id = p.cat_id
      WHERE k.cat_nm = 'Grinders' AND i.rop > i.qoh
  - id: shop:example.q4e38d95fac
    kind: example
    source: shop
    question: How many units would bring all that is running low back to its reorder point?
    query: SELECT SUM(rop - qoh) FROM inv_pos WHERE qoh < rop
  - id: shop:example.qf80987de80
    kind: example
    source: shop
    question: What is the shelf value of each warehouse?
    query: >-
      SELECT i.whs, ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2)
      FROM inv_pos i
      JOIN dim_prod p ON p.id = i.prod_id
      GROUP BY 1
  - id: shop:example.qe7ede75bfa
    kind: example
    source: shop
    question: How much shelf value is stuck in discontinued products?
    query: >-
      SELECT ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2)
      FROM inv_pos i
      JOIN dim_prod p ON p.id = i.prod_id
      WHERE p.eol = 1
  - id: shop:example.q17de7962c8
    kind: example
    source: shop
    question: Break shelf value down into categories.
    query: >-
      SELECT k.cat_nm, ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2)
      FROM inv_pos i
      JOIN dim_prod p ON p.id = i.prod_id
      JOIN dim_cat k ON k.id = p.cat_id
      GROUP BY 1
  - id: shop:example.qf25976ed0c
    kind: example
    source: shop
    question: How many Paper Filters do we have in stock?
    query: SELECT SUM(i.qoh) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id WHERE p.prod_nm = 'Paper Filters'
  - id: shop:example.q1e14c5f14e
    kind: example
    source: shop
    question: How many customers do we have?
    query: SELECT COUNT(*) FROM dim_cust WHERE is_tst = 0
  - id: shop:example.q3561e1844b
    kind: example
    source: shop
    question: How did our trade customers find us?
    query: SELECT acq_src, COUNT(*) FROM dim_cust WHERE is_tst = 0 AND seg_cd IN ('OF', 'CF') GROUP BY 1
  - id: shop:example.q2442f36712
    kind: example
    source: shop
    question: Top 4 home cities of our customers
    query: >-
      SELECT name
      FROM (SELECT h.city AS name, DENSE_RANK() OVER (ORDER BY COUNT(*) DESC) AS place
      FROM dim_cust c
      JOIN dim_geo h ON h.id = c.home_geo
      WHERE c.is_tst = 0
      GROUP BY 1)
      WHERE place <= 4
  - id: shop:example.qf7fe566843
    kind: example
    source: shop
    question: What share of sign-ups came by referral?
    query: SELECT ROUND(100.0 * SUM(acq_src = 'REF') / COUNT(*), 1) FROM dim_cust WHERE is_tst = 0
  - id: shop:example.qd1e91dfd49
    kind: example
    source: shop
    question: Who has never contacted support? Just the number.
    query: >-
      SELECT COUNT(*)
      FROM dim_cust c
      WHERE c.is_tst = 0 AND NOT EXISTS (SELECT 1
      FROM cs_tkt t
      WHERE t.cust_id = c.id)
