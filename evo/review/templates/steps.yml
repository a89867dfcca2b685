{% macro install(origin, extras) %}
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install evo
        id: install
        env:
          EVO_PACKAGE: ${{ vars.EVO_PACKAGE<< " || '%s'" % origin if origin >> }}
        run: |
          if [ -z "$EVO_PACKAGE" ]; then
            echo "::error::Set the repository variable EVO_PACKAGE to where pip gets evo: git+https://HOST/PATH@COMMIT."
            exit 1
          fi
          pip install "evo-ontology[<< extras >>] @ $EVO_PACKAGE"
{%- endmacro %}

{% macro access(servers, secrets) %}
          EVO_ENV: ${{ vars.EVO_ENV }}
{%- if servers +%}
          EVO_TRUST: "1"
{%- endif %}
{%- for name in secrets +%}
          << name >>: ${{ secrets.<< name >> }}
{%- endfor %}
{%- endmacro %}
