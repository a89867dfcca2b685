evidence:
  - id: shop:example.q0c271c575f
    kind: example
    source: shop
    question: Give me the capital tied up in stock in Hamburg.
    query: SELECT ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id WHERE i.whs = 'HAM'
  - id: shop:example.qd29a6558bd
    kind: example
    source: shop
    question: Show the number of sign-ups by home city among café customers.
    query: SELECT h.city, COUNT(*) FROM dim_cust c JOIN dim_geo h ON h.id = c.home_geo WHERE c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1
  - id: shop:example.qc54595ddc4
    kind: example
    source: shop
    question: Break down the average delivery time through marketplaces by region.
    query: SELECT g.rgn, AVG(o.dlv_days) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1
  - id: shop:example.q9cb06f1cfc
    kind: example
    source: shop
    question: What is the average basket value for each month in France?
    query: SELECT strftime('%Y-%m', o.ord_dt), ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.ctry = 'France' GROUP BY 1
  - id: shop:example.q7b85a1ee91
    kind: example
    source: shop
    question: I need the overall money paid back.
    query: SELECT ROUND(SUM(r.rfd_amt) / 100.0, 2) FROM fact_rtn r
  - id: shop:example.q581e68e98e
    kind: example
    source: shop
    question: Break down the stock value in Hamburg by product category.
    query: SELECT k.cat_nm, ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE i.whs = 'HAM' GROUP BY 1
  - id: shop:example.q3dfe573544
    kind: example
    source: shop
    question: Name the market that leads on postage charged paid by card.
    query: SELECT g.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1 ORDER BY ROUND(SUM(o.frt_amt) / 100.0, 2) DESC, 1 LIMIT 1
  - id: shop:example.q204f60eb7e
    kind: example
    source: shop
    question: Show the number of parcels sent back by sales channel because of breakage.
    query: SELECT o.chnl, COUNT(*) FROM fact_rtn r JOIN fact_rev o ON o.id = r.rev_id WHERE r.rsn_cd = 'DMG' GROUP BY 1
  - id: shop:example.q72c91c0a49
    kind: example
    source: shop
    question: Show the stock on hand by warehouse where we must reorder.
    query: SELECT i.whs, SUM(i.qoh) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id WHERE i.qoh < i.rop GROUP BY 1
  - id: shop:example.qf1cb055f6c
    kind: example
    source: shop
    question: Which article has the lowest stock value for grinders?
    query: SELECT p.prod_nm FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE k.cat_nm = 'Grinders' GROUP BY 1 ORDER BY ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2), 1 LIMIT 1
  - id: shop:example.q40065c1527
    kind: example
    source: shop
    question: Name the home country that leads on turnover among café customers.
    query: SELECT h.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1 ORDER BY ROUND(SUM(o.amt) / 100.0, 2) DESC, 1 LIMIT 1
  - id: shop:example.q13058387f2
    kind: example
    source: shop
    question: Which type of customer has the lowest revenue on phones?
    query: SELECT c.seg_cd FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'APP' GROUP BY 1 ORDER BY ROUND(SUM(o.amt) / 100.0, 2), 1 LIMIT 1
  - id: shop:example.q006681c9f4
    kind: example
    source: shop
    question: What is the average lead time for each month in the mobile app?
    query: SELECT strftime('%Y-%m', o.ord_dt), AVG(o.dlv_days) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'APP' GROUP BY 1
  - id: shop:example.q2084bbb5a1
    kind: example
    source: shop
    question: Which product trails the rest on stock value in Hamburg?
    query: SELECT p.prod_nm FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id WHERE i.whs = 'HAM' GROUP BY 1 ORDER BY ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2), 1 LIMIT 1
  - id: shop:example.q076ec1c383
    kind: example
    source: shop
    question: Show the total discount by way of paying.
    query: SELECT o.pay_mth, ROUND(SUM(o.dsc_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
  - id: shop:example.q58428e902f
    kind: example
    source: shop
    question: Give me the average satisfaction in 2025.
    query: SELECT AVG(NULLIF(t.csat, 0)) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2025'
  - id: shop:example.q51da35d18e
    kind: example
    source: shop
    question: Break down the turnover on credit cards by calendar month.
    query: SELECT strftime('%Y-%m', o.ord_dt), ROUND(SUM(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1
  - id: shop:example.qac624d98f6
    kind: example
    source: shop
    question: Show the order volume by calendar month among café customers.
    query: SELECT strftime('%Y-%m', o.ord_dt), COUNT(*) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1
  - id: shop:example.q0be968d236
    kind: example
    source: shop
    question: Name the market that leads on average lead time on phones.
    query: SELECT g.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'APP' GROUP BY 1 ORDER BY AVG(o.dlv_days) DESC, 1 LIMIT 1
  - id: shop:example.q7b6df101d8
    kind: example
    source: shop
    question: Which sales channel has the lowest money paid back for damaged goods?
    query: SELECT o.chnl FROM fact_rtn r JOIN fact_rev o ON o.id = r.rev_id WHERE r.rsn_cd = 'DMG' GROUP BY 1 ORDER BY ROUND(SUM(r.rfd_amt) / 100.0, 2), 1 LIMIT 1
  - id: shop:example.qb980db5619
    kind: example
    source: shop
    question: Which customer segment trails the rest on average basket value during 2025?
    query: SELECT c.seg_cd FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1 ORDER BY ROUND(AVG(o.amt) / 100.0, 2), 1 LIMIT 1
  - id: shop:example.qa25679a71c
    kind: example
    source: shop
    question: What is the gross profit for each storefront for discontinued products?
    query: SELECT o.chnl, ROUND(SUM(l.ln_amt - l.qty * p.unit_cst) / 100.0, 2) FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.eol = 1 GROUP BY 1
  - id: shop:example.q5263e4bb5e
    kind: example
    source: shop
    question: How high is the average time to solve a ticket in 2024?
    query: SELECT AVG(t.res_hrs) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2024'
  - id: shop:example.q7608e06c1a
    kind: example
    source: shop
    question: Which way of paying has the lowest net sales?
    query: SELECT o.pay_mth FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1 ORDER BY ROUND(SUM(o.amt) / 100.0, 2), 1 LIMIT 1
  - id: shop:example.q06ac4fabc2
    kind: example
    source: shop
    question: Name the country that leads on number of orders in 2025.
    query: SELECT g.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 1
  - id: shop:example.qf4d7e93cf3
    kind: example
    source: shop
    question: Break down the average basket value on phones by market.
    query: SELECT g.ctry, ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'APP' GROUP BY 1
  - id: shop:example.q393e85a882
    kind: example
    source: shop
    question: Which customer segment trails the rest on number of orders in Zurich?
    query: SELECT c.seg_cd FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.city = 'Zürich' GROUP BY 1 ORDER BY COUNT(*), 1 LIMIT 1
  - id: shop:example.qa369ed8e22
    kind: example
    source: shop
    question: Show the postage charged by sales channel for cafés.
    query: SELECT o.chnl, ROUND(SUM(o.frt_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1
  - id: shop:example.q4bc4a80810
    kind: example
    source: shop
    question: Name the home city that leads on number of registered customers.
    query: SELECT h.city FROM dim_cust c JOIN dim_geo h ON h.id = c.home_geo WHERE c.is_tst = 0 GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 1
  - id: shop:example.qf3a29dc3e9
    kind: example
    source: shop
    question: What is the number of complaints for each priority?
    query: SELECT t.pri, COUNT(*) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 GROUP BY 1
  - id: shop:example.q717101b99d
    kind: example
    source: shop
    question: Which cause has the lowest money paid back in 2024?
    query: SELECT r.rsn_cd FROM fact_rtn r WHERE strftime('%Y', r.rtn_dt) = '2024' GROUP BY 1 ORDER BY ROUND(SUM(r.rfd_amt) / 100.0, 2), 1 LIMIT 1
  - id: shop:example.qf4625abdc3
    kind: example
    source: shop
    question: Which marketing source has the highest number of sign-ups for cafés?
    query: SELECT c.acq_src FROM dim_cust c WHERE c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 1
  - id: shop:example.q71a9c1da70
    kind: example
    source: shop
    question: Show the number of units sold by product for discontinued products.
    query: SELECT p.prod_nm, SUM(l.qty) FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.eol = 1 GROUP BY 1
  - id: shop:example.qe27f74842a
    kind: example
    source: shop
    question: Which sales channel has the highest number of buyers for cafés?
    query: SELECT o.chnl FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1 ORDER BY COUNT(DISTINCT o.cust) DESC, 1 LIMIT 1
  - id: shop:example.q507b6cd058
    kind: example
    source: shop
    question: Show the count of active customers by way of paying for cafés.
    query: SELECT o.pay_mth, COUNT(DISTINCT o.cust) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1
  - id: shop:example.qb5a41f2e9a
    kind: example
    source: shop
    question: Show the number of registered customers by home city from referrals.
    query: SELECT h.city, COUNT(*) FROM dim_cust c JOIN dim_geo h ON h.id = c.home_geo WHERE c.is_tst = 0 AND c.acq_src = 'REF' GROUP BY 1
  - id: shop:example.q88c8c1089d
    kind: example
    source: shop
    question: Which type of customer has the highest number of registered customers?
    query: SELECT c.seg_cd FROM dim_cust c WHERE c.is_tst = 0 GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 1
  - id: shop:example.qf2958fc35d
    kind: example
    source: shop
    question: Show the shipping income by way of paying in 2025.
    query: SELECT o.pay_mth, ROUND(SUM(o.frt_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1
  - id: shop:example.q60c0772a1b
    kind: example
    source: shop
    question: Which region has the highest number of orders through marketplaces?
    query: SELECT g.rgn FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 1
  - id: shop:example.qa2c40d5d4c
    kind: example
    source: shop
    question: Which country where the customer lives has the highest average lead time in the mobile app?
    query: SELECT h.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'APP' GROUP BY 1 ORDER BY AVG(o.dlv_days) DESC, 1 LIMIT 1
  - id: shop:example.q3580c3b6c0
    kind: example
    source: shop
    question: Which sales channel has the lowest margin?
    query: SELECT o.chnl FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1 ORDER BY ROUND(SUM(l.ln_amt - l.qty * p.unit_cst) / 100.0, 2), 1 LIMIT 1
  - id: shop:example.qf0935ccc64
    kind: example
    source: shop
    question: Which depot has the lowest capital tied up in stock for beans?
    query: SELECT i.whs FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE k.cat_nm = 'Beans' GROUP BY 1 ORDER BY ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2), 1 LIMIT 1
  - id: shop:example.q46cd75f5d1
    kind: example
    source: shop
    question: Show the shipping income by country.
    query: SELECT g.ctry, ROUND(SUM(o.frt_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
  - id: shop:example.q9fd0410049
    kind: example
    source: shop
    question: How high is the capital tied up in stock for grinders?
    query: SELECT ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE k.cat_nm = 'Grinders'
  - id: shop:example.qf591233afe
    kind: example
    source: shop
    question: Which storefront has the highest number of units sold for the Moka Pot?
    query: SELECT o.chnl FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.prod_nm = 'Moka Pot' GROUP BY 1 ORDER BY SUM(l.qty) DESC, 1 LIMIT 1
  - id: shop:example.qe8525a8364
    kind: example
    source: shop
    question: Show the average delivery time by country for cafés.
    query: SELECT g.ctry, AVG(o.dlv_days) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1
  - id: shop:example.qb3d470b95e
    kind: example
    source: shop
    question: Break down the number of units in stock by product line.
    query: SELECT k.cat_nm, SUM(i.qoh) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id GROUP BY 1
  - id: shop:example.q8293aaf2e8
    kind: example
    source: shop
    question: What is the count of active customers for each territory through marketplaces?
    query: SELECT g.rgn, COUNT(DISTINCT o.cust) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1
  - id: shop:example.q26871888a8
    kind: example
    source: shop
    question: What is our number of sign-ups by word of mouth?
    query: SELECT COUNT(*) FROM dim_cust c WHERE c.is_tst = 0 AND c.acq_src = 'REF'
  - id: shop:example.q644655a1dd
    kind: example
    source: shop
    question: Name the depot that leads on capital tied up in stock.
    query: SELECT i.whs FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id GROUP BY 1 ORDER BY ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) DESC, 1 LIMIT 1
  - id: shop:example.q7b456cca14
    kind: example
    source: shop
    question: Show the gross profit by type of customer.
    query: SELECT c.seg_cd, ROUND(SUM(l.ln_amt - l.qty * p.unit_cst) / 100.0, 2) FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
  - id: shop:example.qc6329adb0d
    kind: example
    source: shop
    question: Break down the number of support requests for offices by urgency.
    query: SELECT t.pri, COUNT(*) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND c.seg_cd = 'OF' GROUP BY 1
  - id: shop:example.q4cd20721cc
    kind: example
    source: shop
    question: How high is the number of support requests during 2024?
    query: SELECT COUNT(*) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2024'
  - id: shop:example.q04df5e9bb2
    kind: example
    source: shop
    question: Which depot has the highest stock value for grinders?
    query: SELECT i.whs FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE k.cat_nm = 'Grinders' GROUP BY 1 ORDER BY ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) DESC, 1 LIMIT 1
  - id: shop:example.q9a49629fa9
    kind: example
    source: shop
    question: Break down the average support rating during 2024 by type of customer.
    query: SELECT c.seg_cd, AVG(NULLIF(t.csat, 0)) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2024' GROUP BY 1
  - id: shop:example.q29eb2c70bb
    kind: example
    source: shop
    question: Name the month that leads on average order value paid by card.
    query: SELECT strftime('%Y-%m', o.ord_dt) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1 ORDER BY ROUND(AVG(o.amt) / 100.0, 2) DESC, 1 LIMIT 1
  - id: shop:example.q44f889d405
    kind: example
    source: shop
    question: Break down the total discount on credit cards by country.
    query: SELECT g.ctry, ROUND(SUM(o.dsc_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1
  - id: shop:example.q188d1532ea
    kind: example
    source: shop
    question: Which storefront trails the rest on average delivery time in France?
    query: SELECT o.chnl FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.ctry = 'France' GROUP BY 1 ORDER BY AVG(o.dlv_days), 1 LIMIT 1
  - id: shop:example.q146eb813f4
    kind: example
    source: shop
    question: What is the total markdown for each home country among café customers?
    query: SELECT h.ctry, ROUND(SUM(o.dsc_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1
  - id: shop:example.q68861209b9
    kind: example
    source: shop
    question: What is the average basket value for each calendar month in 2024?
    query: SELECT strftime('%Y-%m', o.ord_dt), ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2024' GROUP BY 1
  - id: shop:example.q84bbe162a4
    kind: example
    source: shop
    question: What is the average support rating for each urgency during 2025?
    query: SELECT t.pri, AVG(NULLIF(t.csat, 0)) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2025' GROUP BY 1
  - id: shop:example.q869dd993fb
    kind: example
    source: shop
    question: What is the number of buyers for each country paid by card?
    query: SELECT g.ctry, COUNT(DISTINCT o.cust) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1
  - id: shop:example.q792e1e1569
    kind: example
    source: shop
    question: Break down the number of support requests by type of customer.
    query: SELECT c.seg_cd, COUNT(*) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 GROUP BY 1
  - id: shop:example.q4d7fe3be6e
    kind: example
    source: shop
    question: Show the total markdown by home country in Zurich.
    query: SELECT h.ctry, ROUND(SUM(o.dsc_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.city = 'Zürich' GROUP BY 1
  - id: shop:example.q7f941c924a
    kind: example
    source: shop
    question: Which country has the highest average order value in the mobile app?
    query: SELECT g.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'APP' GROUP BY 1 ORDER BY ROUND(AVG(o.amt) / 100.0, 2) DESC, 1 LIMIT 1
  - id: shop:example.qcdda16e6e4
    kind: example
    source: shop
    question: Break down the average basket value in France by type of customer.
    query: SELECT c.seg_cd, ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.ctry = 'France' GROUP BY 1
  - id: shop:example.qf11b7765b8
    kind: example
    source: shop
    question: Show the total markdown by way of paying in 2025.
    query: SELECT o.pay_mth, ROUND(SUM(o.dsc_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1
  - id: shop:example.qcd33fd8ead
    kind: example
    source: shop
    question: Break down the postage charged through marketplaces by home country.
    query: SELECT h.ctry, ROUND(SUM(o.frt_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1
  - id: shop:example.q63075804ae
    kind: example
    source: shop
    question: Name the return reason that leads on number of parcels sent back in 2025.
    query: SELECT r.rsn_cd FROM fact_rtn r WHERE strftime('%Y', r.rtn_dt) = '2025' GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 1
  - id: shop:example.q836c5e3c8d
    kind: example
    source: shop
    question: What is the stock value for each article for grinders?
    query: SELECT p.prod_nm, ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE k.cat_nm = 'Grinders' GROUP BY 1
  - id: shop:example.q36275ed716
    kind: example
    source: shop
    question: Break down the average order value by payment method.
    query: SELECT o.pay_mth, ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
  - id: shop:example.qeecfb9f714
    kind: example
    source: shop
    question: Break down the average lead time in 2025 by type of customer.
    query: SELECT c.seg_cd, AVG(o.dlv_days) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1
  - id: shop:example.qe8d3b8e030
    kind: example
    source: shop
    question: Which country where the customer lives has the highest total markdown through marketplaces?
    query: SELECT h.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1 ORDER BY ROUND(SUM(o.dsc_amt) / 100.0, 2) DESC, 1 LIMIT 1
  - id: shop:example.q02baae6f58
    kind: example
    source: shop
    question: Show the average basket value by sales channel in Zurich.
    query: SELECT o.chnl, ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.city = 'Zürich' GROUP BY 1
  - id: shop:example.qe2b19713a4
    kind: example
    source: shop
    question: Show the number of pieces sold by customer segment for the Moka Pot.
    query: SELECT c.seg_cd, SUM(l.qty) FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.prod_nm = 'Moka Pot' GROUP BY 1
  - id: shop:example.q73a44d0558
    kind: example
    source: shop
    question: What is our number of support requests in 2025?
    query: SELECT COUNT(*) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2025'
  - id: shop:example.qb7964bdc0d
    kind: example
    source: shop
    question: Name the sales channel that leads on number of orders during 2025.
    query: SELECT o.chnl FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 1
  - id: shop:example.qcc3bfd290b
    kind: example
    source: shop
    question: Name the warehouse that leads on number of units in stock.
    query: SELECT i.whs FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id GROUP BY 1 ORDER BY SUM(i.qoh) DESC, 1 LIMIT 1
  - id: shop:example.q8090c381ba
    kind: example
    source: shop
    question: Name the product that leads on number of units sold.
    query: SELECT p.prod_nm FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1 ORDER BY SUM(l.qty) DESC, 1 LIMIT 1
  - id: shop:example.qd547b92bff
    kind: example
    source: shop
    question: Which country where the customer lives has the highest postage charged paid by card?
    query: SELECT h.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1 ORDER BY ROUND(SUM(o.frt_amt) / 100.0, 2) DESC, 1 LIMIT 1
  - id: shop:example.q5d990444b7
    kind: example
    source: shop
    question: Name the home country that leads on shipping income in France.
    query: SELECT h.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.ctry = 'France' GROUP BY 1 ORDER BY ROUND(SUM(o.frt_amt) / 100.0, 2) DESC, 1 LIMIT 1
  - id: shop:example.qb8aa5b3545
    kind: example
    source: shop
    question: What is the average delivery time for each way of paying during 2024?
    query: SELECT o.pay_mth, AVG(o.dlv_days) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2024' GROUP BY 1
  - id: shop:example.qe00d75aafb
    kind: example
    source: shop
    question: Break down the stock value where we must reorder by product.
    query: SELECT p.prod_nm, ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id WHERE i.qoh < i.rop GROUP BY 1
  - id: shop:example.qf0d9cdacd8
    kind: example
    source: shop
    question: Name the way of paying that leads on postage charged during 2025.
    query: SELECT o.pay_mth FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1 ORDER BY ROUND(SUM(o.frt_amt) / 100.0, 2) DESC, 1 LIMIT 1
  - id: shop:example.q16bd9598cd
    kind: example
    source: shop
    question: Name the sales channel that leads on number of pieces sold for discontinued products.
    query: SELECT o.chnl FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.eol = 1 GROUP BY 1 ORDER BY SUM(l.qty) DESC, 1 LIMIT 1
  - id: shop:example.q0d84a4d5e2
    kind: example
    source: shop
    question: Which customer segment has the lowest total discount in 2025?
    query: SELECT c.seg_cd FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1 ORDER BY ROUND(SUM(o.dsc_amt) / 100.0, 2), 1 LIMIT 1
  - id: shop:example.qa5b4d2e413
    kind: example
    source: shop
    question: Which country has the highest average order value through marketplaces?
    query: SELECT g.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1 ORDER BY ROUND(AVG(o.amt) / 100.0, 2) DESC, 1 LIMIT 1
  - id: shop:example.q2fac666157
    kind: example
    source: shop
    question: Break down the number of registered customers for cafés by marketing source.
    query: SELECT c.acq_src, COUNT(*) FROM dim_cust c WHERE c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1
  - id: shop:example.q36b1b8dad4
    kind: example
    source: shop
    question: What is the capital tied up in stock for each warehouse for beans?
    query: SELECT i.whs, ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE k.cat_nm = 'Beans' GROUP BY 1
  - id: shop:example.qd9f0d8441a
    kind: example
    source: shop
    question: Which sales channel trails the rest on turnover?
    query: SELECT o.chnl FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1 ORDER BY ROUND(SUM(o.amt) / 100.0, 2), 1 LIMIT 1
  - id: shop:example.q9b83830755
    kind: example
    source: shop
    question: What is our total markdown in France?
    query: SELECT ROUND(SUM(o.dsc_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.ctry = 'France'
  - id: shop:example.q400164ac2a
    kind: example
    source: shop
    question: Which country where the customer lives has the lowest number of orders through marketplaces?
    query: SELECT h.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1 ORDER BY COUNT(*), 1 LIMIT 1
  - id: shop:example.q2427c5274f
    kind: example
    source: shop
    question: Name the product line that leads on number of units in stock where we must reorder.
    query: SELECT k.cat_nm FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE i.qoh < i.rop GROUP BY 1 ORDER BY SUM(i.qoh) DESC, 1 LIMIT 1
  - id: shop:example.q350d9141c9
    kind: example
    source: shop
    question: Which month trails the rest on average delivery time through marketplaces?
    query: SELECT strftime('%Y-%m', o.ord_dt) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1 ORDER BY AVG(o.dlv_days), 1 LIMIT 1
  - id: shop:example.q6b28bacee2
    kind: example
    source: shop
    question: How high is the average time to solve a ticket?
    query: SELECT AVG(t.res_hrs) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0
  - id: shop:example.qbef057a11c
    kind: example
    source: shop
    question: Show the shipping income by payment method in Zurich.
    query: SELECT o.pay_mth, ROUND(SUM(o.frt_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.city = 'Zürich' GROUP BY 1
  - id: shop:example.q91120c09ff
    kind: example
    source: shop
    question: What is the margin for each storefront?
    query: SELECT o.chnl, ROUND(SUM(l.ln_amt - l.qty * p.unit_cst) / 100.0, 2) FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
  - id: shop:example.qe94dcc758e
    kind: example
    source: shop
    question: Break down the amount refunded in 2025 by storefront.
    query: SELECT o.chnl, ROUND(SUM(r.rfd_amt) / 100.0, 2) FROM fact_rtn r JOIN fact_rev o ON o.id = r.rev_id WHERE strftime('%Y', r.rtn_dt) = '2025' GROUP BY 1
  - id: shop:example.q2b7681d6d9
    kind: example
    source: shop
    question: Which customer segment trails the rest on average lead time?
    query: SELECT c.seg_cd FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1 ORDER BY AVG(o.dlv_days), 1 LIMIT 1
  - id: shop:example.q7730e719f9
    kind: example
    source: shop
    question: What is the number of returns for each cause?
    query: SELECT r.rsn_cd, COUNT(*) FROM fact_rtn r GROUP BY 1
  - id: shop:example.qcc6959d8c4
    kind: example
    source: shop
    question: Which return reason has the lowest amount refunded?
    query: SELECT r.rsn_cd FROM fact_rtn r GROUP BY 1 ORDER BY ROUND(SUM(r.rfd_amt) / 100.0, 2), 1 LIMIT 1
  - id: shop:example.qa815d55a13
    kind: example
    source: shop
    question: Break down the stock value in Hamburg by article.
    query: SELECT p.prod_nm, ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id WHERE i.whs = 'HAM' GROUP BY 1
  - id: shop:example.qecbcb580d1
    kind: example
    source: shop
    question: Name the region that leads on number of orders on credit cards.
    query: SELECT g.rgn FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 1
  - id: shop:example.qe30cde4956
    kind: example
    source: shop
    question: What is the average basket value for each market?
    query: SELECT g.ctry, ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
  - id: shop:example.q5f18aeb0e0
    kind: example
    source: shop
    question: Show the number of orders by territory.
    query: SELECT g.rgn, COUNT(*) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
  - id: shop:example.q5316019b90
    kind: example
    source: shop
    question: Break down the average order value during 2025 by customer segment.
    query: SELECT c.seg_cd, ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1
  - id: shop:example.q7217d24918
    kind: example
    source: shop
    question: Which calendar month has the lowest average delivery time in France?
    query: SELECT strftime('%Y-%m', o.ord_dt) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.ctry = 'France' GROUP BY 1 ORDER BY AVG(o.dlv_days), 1 LIMIT 1
  - id: shop:example.q3139304d9a
    kind: example
    source: shop
    question: Which way of paying trails the rest on total discount?
    query: SELECT o.pay_mth FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1 ORDER BY ROUND(SUM(o.dsc_amt) / 100.0, 2), 1 LIMIT 1
  - id: shop:example.qe86210039d
    kind: example
    source: shop
    question: Which type of customer trails the rest on total markdown through marketplaces?
    query: SELECT c.seg_cd FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1 ORDER BY ROUND(SUM(o.dsc_amt) / 100.0, 2), 1 LIMIT 1
  - id: shop:example.q624bf61402
    kind: example
    source: shop
    question: What is the number of orders for each customer segment in 2025?
    query: SELECT c.seg_cd, COUNT(*) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1
  - id: shop:example.q7ae713d19a
    kind: example
    source: shop
    question: Which region trails the rest on number of orders during 2025?
    query: SELECT g.rgn FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1 ORDER BY COUNT(*), 1 LIMIT 1
  - id: shop:example.qc0273f4616
    kind: example
    source: shop
    question: Break down the average order value by storefront.
    query: SELECT o.chnl, ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
  - id: shop:example.qf9973a19d6
    kind: example
    source: shop
    question: How high is the number of sign-ups?
    query: SELECT COUNT(*) FROM dim_cust c WHERE c.is_tst = 0
  - id: shop:example.q2e52b1193b
    kind: example
    source: shop
    question: Which urgency has the highest average support rating?
    query: SELECT t.pri FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 GROUP BY 1 ORDER BY AVG(NULLIF(t.csat, 0)) DESC, 1 LIMIT 1
  - id: shop:example.q257407bf3d
    kind: example
    source: shop
    question: Which sales channel has the highest number of returns in 2024?
    query: SELECT o.chnl FROM fact_rtn r JOIN fact_rev o ON o.id = r.rev_id WHERE strftime('%Y', r.rtn_dt) = '2024' GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 1
  - id: shop:example.q52a559e500
    kind: example
    source: shop
    question: Which product trails the rest on number of units in stock for beans?
    query: SELECT p.prod_nm FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE k.cat_nm = 'Beans' GROUP BY 1 ORDER BY SUM(i.qoh), 1 LIMIT 1
  - id: shop:example.q110d5e2fb5
    kind: example
    source: shop
    question: Break down the margin for discontinued products by article.
    query: SELECT p.prod_nm, ROUND(SUM(l.ln_amt - l.qty * p.unit_cst) / 100.0, 2) FROM fact_ln l JOIN fact_rev o ON o.id = l.rev_id JOIN dim_cust c ON c.id = o.cust JOIN dim_prod p ON p.id = l.prod_id WHERE o.st <> 'X' AND c.is_tst = 0 AND p.eol = 1 GROUP BY 1
  - id: shop:example.qc2c59850ab
    kind: example
    source: shop
    question: Show the total markdown by country where the customer lives through marketplaces.
    query: SELECT h.ctry, ROUND(SUM(o.dsc_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1
  - id: shop:example.q1daf4f51f0
    kind: example
    source: shop
    question: Which country where the customer lives has the highest net sales on phones?
    query: SELECT h.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'APP' GROUP BY 1 ORDER BY ROUND(SUM(o.amt) / 100.0, 2) DESC, 1 LIMIT 1
  - id: shop:example.q708da38179
    kind: example
    source: shop
    question: Which way of paying trails the rest on shipping income in France?
    query: SELECT o.pay_mth FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.ctry = 'France' GROUP BY 1 ORDER BY ROUND(SUM(o.frt_amt) / 100.0, 2), 1 LIMIT 1
  - id: shop:example.q90ef02bcf6
    kind: example
    source: shop
    question: Which priority has the highest average handling time during 2025?
    query: SELECT t.pri FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2025' GROUP BY 1 ORDER BY AVG(t.res_hrs) DESC, 1 LIMIT 1
  - id: shop:example.qc2c61be189
    kind: example
    source: shop
    question: Give me the number of support requests in emergencies.
    query: SELECT COUNT(*) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND t.pri = 'P1'
  - id: shop:example.qfb741a77bc
    kind: example
    source: shop
    question: Break down the number of orders paid by card by customer segment.
    query: SELECT c.seg_cd, COUNT(*) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1
  - id: shop:example.q46196ad166
    kind: example
    source: shop
    question: Which home country trails the rest on total discount?
    query: SELECT h.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo h ON h.id = c.home_geo WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1 ORDER BY ROUND(SUM(o.dsc_amt) / 100.0, 2), 1 LIMIT 1
  - id: shop:example.q64a89dae9a
    kind: example
    source: shop
    question: Break down the number of units in stock where we must reorder by article.
    query: SELECT p.prod_nm, SUM(i.qoh) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id WHERE i.qoh < i.rop GROUP BY 1
  - id: shop:example.q49477aa12c
    kind: example
    source: shop
    question: Name the way of paying that leads on postage charged in 2024.
    query: SELECT o.pay_mth FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2024' GROUP BY 1 ORDER BY ROUND(SUM(o.frt_amt) / 100.0, 2) DESC, 1 LIMIT 1
  - id: shop:example.q3089b22212
    kind: example
    source: shop
    question: Name the type of customer that leads on average handling time during 2024.
    query: SELECT c.seg_cd FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2024' GROUP BY 1 ORDER BY AVG(t.res_hrs) DESC, 1 LIMIT 1
  - id: shop:example.q8ef4b4fb20
    kind: example
    source: shop
    question: What is the net sales for each storefront for cafés?
    query: SELECT o.chnl, ROUND(SUM(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND c.seg_cd = 'CF' GROUP BY 1
  - id: shop:example.q85ba11e532
    kind: example
    source: shop
    question: Break down the revenue in Zurich by month.
    query: SELECT strftime('%Y-%m', o.ord_dt), ROUND(SUM(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.city = 'Zürich' GROUP BY 1
  - id: shop:example.qd23ed46a8f
    kind: example
    source: shop
    question: What is our number of registered customers for cafés?
    query: SELECT COUNT(*) FROM dim_cust c WHERE c.is_tst = 0 AND c.seg_cd = 'CF'
  - id: shop:example.q0f872f70c8
    kind: example
    source: shop
    question: I need the overall average time to solve a ticket during 2025.
    query: SELECT AVG(t.res_hrs) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2025'
  - id: shop:example.q2c155c4f5a
    kind: example
    source: shop
    question: Which priority trails the rest on number of complaints in 2024?
    query: SELECT t.pri FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2024' GROUP BY 1 ORDER BY COUNT(*), 1 LIMIT 1
  - id: shop:example.q62345e4820
    kind: example
    source: shop
    question: Break down the total discount during 2024 by calendar month.
    query: SELECT strftime('%Y-%m', o.ord_dt), ROUND(SUM(o.dsc_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2024' GROUP BY 1
  - id: shop:example.qfa85684506
    kind: example
    source: shop
    question: Which product line has the highest stock value?
    query: SELECT k.cat_nm FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id GROUP BY 1 ORDER BY ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) DESC, 1 LIMIT 1
  - id: shop:example.q8aef322cd6
    kind: example
    source: shop
    question: What is the number of orders for each customer segment through marketplaces?
    query: SELECT c.seg_cd, COUNT(*) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1
  - id: shop:example.q464479ae45
    kind: example
    source: shop
    question: Which storefront trails the rest on number of returns in 2025?
    query: SELECT o.chnl FROM fact_rtn r JOIN fact_rev o ON o.id = r.rev_id WHERE strftime('%Y', r.rtn_dt) = '2025' GROUP BY 1 ORDER BY COUNT(*), 1 LIMIT 1
  - id: shop:example.q6981fc0a93
    kind: example
    source: shop
    question: Which country has the lowest number of orders on credit cards?
    query: SELECT g.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1 ORDER BY COUNT(*), 1 LIMIT 1
  - id: shop:example.qd78db8f9b5
    kind: example
    source: shop
    question: Which article trails the rest on stock on hand in Hamburg?
    query: SELECT p.prod_nm FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id WHERE i.whs = 'HAM' GROUP BY 1 ORDER BY SUM(i.qoh), 1 LIMIT 1
  - id: shop:example.q038e713635
    kind: example
    source: shop
    question: Break down the order volume in 2024 by country.
    query: SELECT g.ctry, COUNT(*) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2024' GROUP BY 1
  - id: shop:example.q405ad3ed49
    kind: example
    source: shop
    question: What is our average satisfaction?
    query: SELECT AVG(NULLIF(t.csat, 0)) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0
  - id: shop:example.qc971c3b5da
    kind: example
    source: shop
    question: Show the number of sign-ups by home city for offices.
    query: SELECT h.city, COUNT(*) FROM dim_cust c JOIN dim_geo h ON h.id = c.home_geo WHERE c.is_tst = 0 AND c.seg_cd = 'OF' GROUP BY 1
  - id: shop:example.qb5196bbdf8
    kind: example
    source: shop
    question: Break down the average order value through marketplaces by region.
    query: SELECT g.rgn, ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'MKT' GROUP BY 1
  - id: shop:example.qdcaed9fe25
    kind: example
    source: shop
    question: Which type of customer trails the rest on net sales in Zurich?
    query: SELECT c.seg_cd FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND g.city = 'Zürich' GROUP BY 1 ORDER BY ROUND(SUM(o.amt) / 100.0, 2), 1 LIMIT 1
  - id: shop:example.qac7f05ee72
    kind: example
    source: shop
    question: What is the net sales for each territory?
    query: SELECT g.rgn, ROUND(SUM(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 GROUP BY 1
  - id: shop:example.q52146303d7
    kind: example
    source: shop
    question: Show the average satisfaction by customer segment during 2025.
    query: SELECT c.seg_cd, AVG(NULLIF(t.csat, 0)) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2025' GROUP BY 1
  - id: shop:example.q47964c8d85
    kind: example
    source: shop
    question: Give me the average order value on credit cards.
    query: SELECT ROUND(AVG(o.amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC'
  - id: shop:example.qb434d83749
    kind: example
    source: shop
    question: What is the shipping income for each region during 2025?
    query: SELECT g.rgn, ROUND(SUM(o.frt_amt) / 100.0, 2) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND strftime('%Y', o.ord_dt) = '2025' GROUP BY 1
  - id: shop:example.qb23ea15c3e
    kind: example
    source: shop
    question: Which country has the lowest total discount in the mobile app?
    query: SELECT g.ctry FROM fact_rev o JOIN dim_cust c ON c.id = o.cust JOIN dim_geo g ON g.id = o.ship_geo WHERE o.st <> 'X' AND c.is_tst = 0 AND o.chnl = 'APP' GROUP BY 1 ORDER BY ROUND(SUM(o.dsc_amt) / 100.0, 2), 1 LIMIT 1
  - id: shop:example.qe7ef9027a7
    kind: example
    source: shop
    question: Give me the capital tied up in stock for beans.
    query: SELECT ROUND(SUM(i.qoh * p.unit_cst) / 100.0, 2) FROM inv_pos i JOIN dim_prod p ON p.id = i.prod_id JOIN dim_cat k ON k.id = p.cat_id WHERE k.cat_nm = 'Beans'
  - id: shop:example.qd65d0f3fe4
    kind: example
    source: shop
    question: Give me the average support rating during 2024.
    query: SELECT AVG(NULLIF(t.csat, 0)) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND strftime('%Y', t.opn_dt) = '2024'
  - id: shop:example.q941d9f2110
    kind: example
    source: shop
    question: Show the average support rating by urgency for offices.
    query: SELECT t.pri, AVG(NULLIF(t.csat, 0)) FROM cs_tkt t JOIN dim_cust c ON c.id = t.cust_id WHERE c.is_tst = 0 AND c.seg_cd = 'OF' GROUP BY 1
  - id: shop:example.qac7a16dbb7
    kind: example
    source: shop
    question: Show the average lead time by month on credit cards.
    query: SELECT strftime('%Y-%m', o.ord_dt), AVG(o.dlv_days) FROM fact_rev o JOIN dim_cust c ON c.id = o.cust WHERE o.st <> 'X' AND c.is_tst = 0 AND o.pay_mth = 'CC' GROUP BY 1
