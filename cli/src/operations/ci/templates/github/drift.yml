<% extends "github/workflow.yml" %>

<% block triggers %>
name: Terrane drift
on:
  schedule:
    - cron: "<< schedule >>"
  workflow_dispatch:
<% endblock %>

<% block choose %>
            terrane list --paths --locked
<% endblock %>
