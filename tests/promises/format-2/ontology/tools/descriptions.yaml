descriptions:
  - id: manifest
    text: 'This server knows what the team''s data means: its tables, joins, metrics, conventions and verified queries. For each question, first call browse with the whole question. Then call resolve with the ids that fit, and the question as context. Follow the required filters and conventions that come back, and adapt a verified query where one is close. Then run your SQL with run_sql, and heed its warnings. If browse calls a phrase ambiguous, ask which is meant.'
  - id: browse
    text: Find the terms, columns, joins and stored values that a question needs. Call it first, with the whole question.
  - id: resolve
    text: Get the SQL, required filters, conventions, join path and verified queries for ids from browse. Pass the question as context.
  - id: run_sql
    text: Run one read-only query in the source's own dialect. Warnings point at SQL that runs but is likely wrong.
  - id: metric
    text: Compute metrics by dimensions, with their required filters and without double counting. Prefer it to writing SQL for a known metric.
  - id: read
    text: Read a passage of a document, by an id from browse.
  - id: feedback
    text: Record how a question ended, once the user has said whether the answer is right.
