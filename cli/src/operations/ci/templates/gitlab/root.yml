include:
  - local: .gitlab/terrane.yml
