{% from "steps.yml" import access, install %}
name: evo review<< suffix >>

on:
  pull_request:
    paths:
      - << (pattern ~ "evo.yaml") | quoted >>
      - << (pattern ~ "ontology/**") | quoted >>
      - << (pattern ~ "workloads/**") | quoted >>

permissions: {}

concurrency:
  group: evo-review<< suffix >>-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      pull-requests: write
    defaults:
      run:
        working-directory: << folder | quoted >>
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
<< install(origin, extras) >>
      # evo.yaml says where secrets are sent, so a pull request that changes it gets none, and nor does a fork.
      # HEAD is GitHub's trial merge, and its first parent is the base branch.
      - name: Decide whether the data may be read
        id: scope
        env:
          INSIDER: ${{ github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]' }}
        run: |
          if [ "$INSIDER" = true ] && git diff --quiet HEAD^1 HEAD -- evo.yaml; then
            echo "data=true" >> "$GITHUB_OUTPUT"
          else
            echo "data=false" >> "$GITHUB_OUTPUT"
          fi
      - name: Check the files alone
        if: steps.scope.outputs.data == 'false'
        run: |
          echo "::notice::No data was read, since this pull request is from outside or changes evo.yaml."
          evo check --no-data --format github
          evo diff HEAD^1 HEAD --format markdown >> "$GITHUB_STEP_SUMMARY"
      - name: Check what changed against the data
        if: steps.scope.outputs.data == 'true'
        env:
<< access(servers, secrets) >>
        run: evo check --since HEAD^1 --format github
{% if gates %}
      - name: Gate
        if: ${{ !cancelled() && steps.scope.outputs.data == 'true' }}
        env:
<< access(servers, secrets) >>
        run: evo gate HEAD^1 HEAD --no-regression
{% endif %}
      - name: Comment
        if: ${{ !cancelled() && steps.scope.outputs.data == 'true' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
<< access(servers, secrets) >>
        run: evo pr --base HEAD^1 --comment "$NUMBER"
