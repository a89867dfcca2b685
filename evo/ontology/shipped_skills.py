"""The skills that every workspace serves, unless it has one of the same name. None is written to its files."""

from evo.ontology.nodes import Skill

_CAUSE = Skill(
    id="cause-of-change",
    description="Find where a metric's change between two periods came from. Use it when asked why a number moved.",
    triggers="why change/drop/fall/fell/dip/decline/decrease/shrink/shrank/rise/rose/grow/grew/increase/jump/spike, "
    "why down/up/lower/higher/move, drove/driver/explain/behind/cause/reason change/drop/fall/dip/decline/decrease/"
    "rise/growth/increase/jump/spike, root cause, what happened to, what drove, "
    "drove down/up/lower/higher",
    steps="""\
1. Take the metric from `browse`, and fix the two periods. If only one is named, compare it with the one before, and \
say so.
2. Call `explain` with `metric`, `before` and `after`. Check that `change` has the sign that the question assumes. If \
it has not, say that first.
3. If it names no cause, as when a period is incomplete or the change is in proportion, report its reason and \
stop. Give any `movers` as what moved most, and not as causes.
4. Call `metric` with the first cause's `where`, each entry as {"term": KEY, "value": VALUE}, by month, over the year \
around the change. Set `fill`, or a month with no rows is left out. This shows whether it is one odd period, a \
season or a lasting shift. To look within the cause, call `explain` again: its `where` takes text, as ["KEY = 'VALUE'"].
5. Look at that slice's rows with `run_sql`, counted by status or type and without the metric's required filters. \
Rows that were voided or recoded are a different finding from rows that never came.
6. Report both values, the change, each cause with its amount and its SQL, and the reply's notes. Causes may overlap, \
so do not add them up. For a ratio, give mix and rate apart. The data shows where the change is: call anything beyond \
that a guess.""",
)

_RETENTION = Skill(
    id="cohort-retention",
    description="Measure how many of those who started in each period are still active later. Use it for retention or "
    "churn by cohort.",
    triggers="cohort retain/churn/active/still/stay/return/repeat/survive/analysis, "
    "retention curve/rate/signup/month/week/customer/user/logo, "
    "still active/paying/subscribed after/later month/week",
    steps="""\
1. Use `browse` to fix who is counted, what makes them active, and the period. If the team defines retention or a \
start date, follow that. Else a member's cohort is their first active period: say so.
2. Call `metric` for the activity, by the member's key and `metric_time`, with that `grain`. It applies the team's \
filters and calendar. Take all of history, or old members will pass for new ones. If no metric fits, use `run_sql` \
with the rules from `browse`. Note the name under `result`, and stop if the reply says that the result was cut.
3. Query that name with `run_sql` and `source: "results"`. Keep the rows that show activity. A member's cohort is \
their least period, and a row's age is the number of periods since then. Count distinct members by cohort and age.
4. Divide by the cohort's count at age 0, which must give 100% there. An age that has passed with nobody active is \
0%. An age whose period is not over is unknown: leave it out.
5. For one curve, divide the summed counts by the summed sizes of just the cohorts that have reached each age. Never \
average the percentages.
6. Report each cohort's size beside its rates, with the definitions and the SQL. Say that those who came back count \
as active, and that the first cohort may hold members who are older than the data.""",
)

_PLAN = Skill(
    id="actuals-against-plan",
    description="Compare a metric with its plan, budget, target or forecast, which may be in another source. Use it "
    "when asked how far a number is from plan.",
    triggers="against/versus/vs/behind/ahead/miss/beat/variance/shortfall plan/budget/target/forecast/quota, "
    "actuals budget/target/forecast/quota, far/short/gap plan/budget/target/forecast/quota, "
    "hit/meet/met/reach target/quota, track plan/budget/target, attainment plan/budget/target/quota",
    steps="""\
1. Use `browse` and `resolve` to find the actual and the plan. Look at the plan's rows: its unit, its periods, its \
dimensions, and any totals or versions that must not be added in.
2. Compare no finer than the plan is, over the same periods and in the same unit. Leave out a period that is not \
over, or mark it as partial.
3. Call `metric` with both metrics, by the dimensions that they share. It spans two sources where an equivalence \
links those dimensions.
4. If it refuses, get each side by itself, already summed to one row for each key. Join the two names under `result` \
with `run_sql` and `source: "results"`, by a FULL JOIN. Spell the keys and the periods alike on both sides.
5. Check that each side's total is the same after the join as before it. List the keys that only one side has: a \
missing plan is not a plan of 0.
6. The gap is actual minus plan, and attainment is actual over plan. For a total, divide the sums. Report both with \
the SQL, the largest gaps first, and say whether more is better. To learn why an actual moved, `resolve` the skill \
cause-of-change.""",
)

SHIPPED_SKILLS = {skill.key: skill for skill in (_CAUSE, _RETENTION, _PLAN)}
