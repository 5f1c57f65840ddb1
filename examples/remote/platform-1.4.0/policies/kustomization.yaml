resources:
- default-deny.yaml
