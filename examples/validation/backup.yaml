apiVersion: ops.example.com/v1
kind: Backup
metadata:
  name: orders
spec:
  keepDays: 30
  verifyAfterDays: 7
