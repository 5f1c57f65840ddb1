# A valid object of each kind that any supported version serves.
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  serviceAccountName: web
  terminationGracePeriodSeconds: 20
  dnsConfig: {nameservers: [192.0.2.1], searches: [example.com], options: [{name: ndots, value: "2"}]}
  hostAliases: [{ip: 192.0.2.2, hostnames: [db.example.com]}]
  securityContext: {runAsUser: 1000, seccompProfile: {type: RuntimeDefault}, sysctls: [{name: kernel.shm_rmid_forced, value: "1"}]}
  tolerations: [{key: spot, operator: Equal, value: "yes", effect: NoExecute, tolerationSeconds: 60}]
  topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]
  affinity:
    nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}}
    podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 10, podAffinityTerm: {topologyKey: host, labelSelector: {matchLabels: {app: web}}}}]}
  initContainers: [{name: proxy, image: "proxy:1", restartPolicy: Always}]
  containers:
  - name: web
    image: web:1
    ports: [{name: http, containerPort: 8080, protocol: TCP}]
    env: [{name: MODE, value: fast}, {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: KEY, valueFrom: {secretKeyRef: {name: web, key: key}}}]
    envFrom: [{prefix: APP_, configMapRef: {name: web}}]
    resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {memory: 128Mi}}
    readinessProbe: {httpGet: {path: /ready, port: http}, periodSeconds: 5}
    livenessProbe: {grpc: {port: 9000}}
    lifecycle: {preStop: {sleep: {seconds: 5}}}
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: settings, mountPath: /etc/web, readOnly: true}, {name: scratch, mountPath: /tmp, subPath: web}]
  volumes:
  - {name: settings, configMap: {name: web, defaultMode: 420, items: [{key: a, path: a.ini}]}}
  - {name: scratch, emptyDir: {sizeLimit: 1Gi}}
  - {name: data, persistentVolumeClaim: {claimName: data}}
---
apiVersion: v1
kind: Binding
metadata: {name: web}
target: {kind: Node, name: node}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: web, labels: {app: web}, annotations: {example.com/team: shop}, finalizers: [example.com/keep]}
data: {a.ini: text}
binaryData: {b.bin: aGk=}
---
apiVersion: v1
kind: Endpoints
metadata: {name: web}
subsets: [{addresses: [{ip: 192.0.2.1}], ports: [{name: http, port: 80}]}]
---
apiVersion: v1
kind: Event
metadata: {name: web}
involvedObject: {kind: Pod, name: web, namespace: default}
reason: Started
type: Normal
---
apiVersion: v1
kind: LimitRange
metadata: {name: web}
spec: {limits: [{type: Container, max: {cpu: "2"}, min: {cpu: 100m}, default: {cpu: "1"}}]}
---
apiVersion: v1
kind: Namespace
metadata: {name: web}
spec: {finalizers: [kubernetes]}
---
apiVersion: v1
kind: Node
metadata: {name: web}
spec: {podCIDRs: [192.0.2.0/24], taints: [{key: spot, effect: NoSchedule}]}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: web}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], csi: {driver: disk.example.com, volumeHandle: one}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: web}
spec: {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: web}
template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}]}}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: web}
spec: {replicas: 2, selector: {app: web}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}]}}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: web}
spec: {hard: {pods: "10", requests.cpu: "4"}, scopes: [NotBestEffort]}
---
apiVersion: v1
kind: Secret
metadata: {name: web}
type: kubernetes.io/basic-auth
data: {username: aGk=}
stringData: {password: example}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{name: http, port: 80, targetPort: http}, {name: dns, port: 53, protocol: UDP}]}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {clusterIP: None, ipFamilyPolicy: PreferDualStack, ipFamilies: [IPv6, IPv4]}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local
  healthCheckNodePort: 30002
  loadBalancerSourceRanges: [192.0.2.0/24]
  ports: [{name: http, port: 80, nodePort: 30001}, {name: quic, port: 80, protocol: UDP}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: ExternalName, externalName: db.example.com}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web}
imagePullSecrets: [{name: registry}]
automountServiceAccountToken: false
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata: {name: web}
spec:
  reinvocationPolicy: Never
  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]}
  mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{}"}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata: {name: web}
spec: {policyName: web}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: web}
webhooks:
- name: check.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 5
  clientConfig: {service: {name: hook, namespace: default, path: /check, port: 443}}
  rules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]
  matchConditions: [{name: named, expression: "object.metadata.name != 'a'"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: web}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]}
  variables: [{name: most, expression: "5"}]
  validations: [{expression: object.spec.replicas <= variables.most, message: too many}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: web}
spec: {policyName: web, validationActions: [Deny], paramRef: {name: limits, parameterNotFoundAction: Deny}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: web}
webhooks:
- name: check.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 5
  clientConfig: {service: {name: hook, namespace: default, path: /check, port: 443}}
  rules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]
  matchConditions: [{name: named, expression: "object.metadata.name != 'a'"}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets, shortNames: [wg]}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}, scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}
    additionalPrinterColumns: [{name: Size, type: string, jsonPath: .spec.size}]
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, properties: {replicas: {type: integer}}}
          spec:
            type: object
            required: [size]
            x-kubernetes-validations: [{rule: self.replicas <= self.most, message: too many}]
            properties:
              size: {type: string, enum: [small, large]}
              replicas: {type: integer, default: 1}
              most: {type: integer, default: 3, minimum: 1}
              since: {type: string, format: date-time, nullable: true}
              port: {x-kubernetes-int-or-string: true}
              tags: {type: array, x-kubernetes-list-type: set, items: {type: string, pattern: "^[a-z]+$"}}
              limits: {type: object, additionalProperties: {type: integer}}
              values: {type: object, x-kubernetes-preserve-unknown-fields: true}
              embedded: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
              users:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, required: [name], properties: {name: {type: string, maxLength: 20}, admin: {type: boolean}}}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: web, labels: {app: web}, annotations: {example.com/team: shop}, finalizers: [example.com/keep]}
spec:
  size: small
  replicas: 2
  most: 4
  since: "2026-01-01T00:00:00Z"
  port: http
  tags: [red, green]
  limits: {cpu: 1}
  values: {any: [1, {thing: true}]}
  embedded: {apiVersion: v1, kind: ConfigMap, metadata: {name: inner, labels: {a: b}}}
  users: [{name: root, admin: true}, {name: guest}]
status: {replicas: 1}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.metrics.example.com}
spec: {group: metrics.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 10, insecureSkipTLSVerify: true, service: {name: web, namespace: default}}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: web}
revision: 1
data: {any: thing}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: web}
spec: {selector: {matchLabels: {app: web}}, updateStrategy: {rollingUpdate: {maxUnavailable: 10%}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}]}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}], volumes: [{name: token, projected: {sources: [{serviceAccountToken: {path: token, expirationSeconds: 3600}}]}}]}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: web}
spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}]}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web}
spec:
  serviceName: web
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}]}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
---
apiVersion: authentication.k8s.io/v1
kind: SelfSubjectReview
status: {}
---
apiVersion: authentication.k8s.io/v1
kind: TokenReview
spec: {token: example}
---
apiVersion: authorization.k8s.io/v1
kind: LocalSubjectAccessReview
spec: {user: web, resourceAttributes: {verb: get, resource: pods, namespace: default}}
---
apiVersion: authorization.k8s.io/v1
kind: SelfSubjectAccessReview
spec: {resourceAttributes: {verb: get, resource: pods, namespace: default}}
---
apiVersion: authorization.k8s.io/v1
kind: SelfSubjectRulesReview
spec: {namespace: default}
---
apiVersion: authorization.k8s.io/v1
kind: SubjectAccessReview
spec: {user: web, resourceAttributes: {verb: get, resource: pods, namespace: default}}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 5, targetCPUUtilizationPercentage: 80}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 5
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}]
  behavior: {scaleDown: {policies: [{type: Pods, value: 1, periodSeconds: 60}]}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: web}
spec: {schedule: 0 3 * * *, timeZone: Europe/Oslo, jobTemplate: {spec: {template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}], restartPolicy: OnFailure}}}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: web}
spec:
  completions: 3
  completionMode: Indexed
  podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [2]}}]}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}], restartPolicy: Never}}
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: web}
spec:
  signerName: example.com/signer
  usages: [client auth]
  expirationSeconds: 3600
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHTk1FRUNBUUF3RGpFTU1Bb0dBMVVFQXd3RGQyVmlNQ293QlFZREsyVndBeUVBY2JVb1BHMzlxZUU5dW14bgpSNmpOeWMyRUxpSldCeHROc2VxNmhyaENWWWFnQURBRkJnTXJaWEFEUVFBM0ZiWVNJQmJ4SEN5UGdUMzFQN2JnCnA4UHZDdVJWeW8wbVo4MG8rVmNlV1NJYmdrcitBdEVUUk9NNHNWOGJZTTNwdGlkcUU2WE9ieklCSmd5eG5HTUwKLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
---
apiVersion: certificates.k8s.io/v1
kind: ClusterTrustBundle
metadata: {name: web}
spec:
  trustBundle: |
    -----BEGIN CERTIFICATE-----
    MIIBOjCB7aADAgECAhQkcSIaLLjJ4vTz0IJl41L5FbNcXTAFBgMrZXAwEjEQMA4G
    A1UEAwwHZXhhbXBsZTAgFw0yNjEyMjcxMzQ1NTRaGA8yMTI2MTIwMzEzNDU1NFow
    EjEQMA4GA1UEAwwHZXhhbXBsZTAqMAUGAytlcAMhAHG1KDxt/anhPbpsZ0eozcnN
    hC4iVgcbTbHquoa4QlWGo1MwUTAdBgNVHQ4EFgQUwQ/EYlb1gd0l402JxkoFuzQB
    De8wHwYDVR0jBBgwFoAUwQ/EYlb1gd0l402JxkoFuzQBDe8wDwYDVR0TAQH/BAUw
    AwEB/zAFBgMrZXADQQCC8irBdEsNe9fgsVPQAINM3dLV/7QKl1eYM+5kLulS6EcN
    tv1Lnhqrb5YHHL8uZiMWSOonbnKmXRkrDkWYmhEI
    -----END CERTIFICATE-----
---
apiVersion: certificates.k8s.io/v1
kind: PodCertificateRequest
metadata: {name: web}
spec:
  signerName: example.com/signer
  podName: web
  podUID: a
  serviceAccountName: web
  serviceAccountUID: b
  nodeName: node
  nodeUID: c
  stubPKCS10Request: MH8wMwIBADAAMCowBQYDK2VwAyEAcbUoPG39qeE9umxnR6jNyc2ELiJWBxtNseq6hrhCVYagADAFBgMrZXADQQAO1KgCajKDcbbULg6ackPubMEcZKkeK2ePHEv3NbDiGVzhKT/o6xhRKXuhb02Pj+cRFcKO/jGxSLBN46rRP1YA
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: web}
spec: {holderIdentity: web, leaseDurationSeconds: 15}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web}
addressType: IPv4
endpoints: [{addresses: [192.0.2.1], hostname: web}]
ports: [{name: http, port: 80}]
---
apiVersion: events.k8s.io/v1
kind: Event
metadata: {name: web}
eventTime: "2026-01-01T00:00:00.000000Z"
reportingController: example.com/web
reportingInstance: web
action: Start
reason: Started
type: Normal
regarding: {kind: Pod, name: web, namespace: default}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: web}
spec:
  priorityLevelConfiguration: {name: web}
  matchingPrecedence: 500
  rules: [{subjects: [{kind: Group, group: {name: web}}], resourceRules: [{verbs: [get], apiGroups: [""], resources: [pods], namespaces: [default]}]}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: web}
spec: {type: Limited, limited: {nominalConcurrencyShares: 10, limitResponse: {type: Queue, queuing: {queues: 16, handSize: 4}}}}
---
apiVersion: networking.k8s.io/v1
kind: IPAddress
metadata: {name: 192.0.2.9}
spec: {parentRef: {group: "", resource: services, name: web, namespace: default}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  ingressClassName: web
  tls: [{hosts: [example.com], secretName: web}]
  rules: [{host: example.com, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: web}
spec: {controller: example.com/web, parameters: {apiGroup: example.com, kind: Widget, name: web}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: web}
spec:
  podSelector: {matchLabels: {app: web}}
  policyTypes: [Ingress]
  ingress: [{from: [{ipBlock: {cidr: 192.0.2.0/24, except: [192.0.2.0/28]}}], ports: [{port: 80, endPort: 90}]}]
---
apiVersion: networking.k8s.io/v1
kind: ServiceCIDR
metadata: {name: web}
spec: {cidrs: [192.0.2.0/24]}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: web}
handler: sandbox
overhead: {podFixed: {cpu: 100m}}
scheduling: {nodeSelector: {sandbox: "yes"}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: 50%, selector: {matchLabels: {app: web}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: web}
rules: [{nonResourceURLs: [/metrics], verbs: [get]}]
aggregationRule: {clusterRoleSelectors: [{matchLabels: {app: web}}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: web}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: web}
subjects: [{kind: ServiceAccount, name: web, namespace: default}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: web}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: web}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: web}
subjects: [{kind: Group, name: web}]
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: web}
spec: {selectors: [{cel: {expression: "device.driver == 'gpu.example.com'"}}]}
---
apiVersion: resource.k8s.io/v1
kind: DeviceTaintRule
metadata: {name: web}
spec: {deviceSelector: {driver: gpu.example.com}, taint: {key: broken, effect: NoSchedule}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: web}
spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.example.com, count: 2, selectors: [{cel: {expression: "device.driver == 'gpu.example.com'"}}]}}], constraints: [{matchAttribute: example.com/model}]}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: web}
spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.example.com, count: 2, selectors: [{cel: {expression: "device.driver == 'gpu.example.com'"}}]}}], constraints: [{matchAttribute: example.com/model}]}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: web}
spec:
  driver: gpu.example.com
  nodeName: node
  pool: {name: node, generation: 1, resourceSliceCount: 1}
  devices: [{name: gpu, attributes: {model: {string: one}}, capacity: {memory: {value: 1Gi}}}]
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: web}
value: 1000
preemptionPolicy: Never
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: web}
spec: {attachRequired: false, tokenRequests: [{audience: web, expirationSeconds: 3600}], volumeLifecycleModes: [Persistent]}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: web}
spec: {drivers: [{name: disk.example.com, nodeID: node, topologyKeys: [example.com/zone], allocatable: {count: 4}}]}
---
apiVersion: storage.k8s.io/v1
kind: CSIStorageCapacity
metadata: {name: web}
storageClassName: fast
capacity: 1Ti
nodeTopology: {matchLabels: {zone: a}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: web}
provisioner: disk.example.com
parameters: {type: ssd}
reclaimPolicy: Retain
allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}]
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: web}
spec: {attacher: disk.example.com, nodeName: node, source: {persistentVolumeName: data}}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttributesClass
metadata: {name: web}
driverName: disk.example.com
parameters: {iops: "100"}
---
apiVersion: storagemigration.k8s.io/v1
kind: StorageVersionMigration
metadata: {name: web}
spec: {resource: {group: apps, resource: deployments}}
