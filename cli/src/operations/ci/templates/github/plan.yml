<% extends "github/workflow.yml" %>

<% block triggers %>
name: Terrane plan
on:
  pull_request:
    branches: ["<< branch >>"]
<% endblock %>

<% block choose %>
            terrane list --paths --locked --changed HEAD^1
<% endblock %>
