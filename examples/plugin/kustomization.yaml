generators:
- quotas.yaml
