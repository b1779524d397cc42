{# The seeds stand in for a warehouse's raw tables, so they go to one schema on every target. #}
{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ custom_schema_name or target.schema }}
{%- endmacro %}
