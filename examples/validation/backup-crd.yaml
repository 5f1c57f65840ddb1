apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backups.ops.example.com
spec:
  group: ops.example.com
  names:
    kind: Backup
    plural: backups
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [keepDays]
            properties:
              keepDays:
                type: integer
                minimum: 1
              verifyAfterDays:
                type: integer
                default: 1
            x-kubernetes-validations:
            - rule: self.verifyAfterDays <= self.keepDays
              message: a backup must be verified before it expires
