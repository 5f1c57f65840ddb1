resources:
- ../deploy
- backup.yaml
