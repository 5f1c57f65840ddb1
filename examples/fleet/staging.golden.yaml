apiVersion: v1
kind: Namespace
metadata:
  name: shop-staging
---
apiVersion: v1
data:
  CURRENCY: EUR
  LOG_LEVEL: debug
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/name: storefront
    example.com/environment: staging
  name: storefront-g62t54t4b6
  namespace: shop-staging
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/name: storefront
    example.com/environment: staging
  name: storefront
  namespace: shop-staging
spec:
  ports:
  - name: http
    port: 80
    targetPort: http
  selector:
    app.kubernetes.io/name: storefront
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    example.com/environment: staging
  name: cache
  namespace: shop-staging
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: cache
  template:
    metadata:
      labels:
        app.kubernetes.io/name: cache
    spec:
      containers:
      - image: registry.example.com/shop/cache:7.4
        name: cache
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/name: storefront
    example.com/environment: staging
  name: storefront
  namespace: shop-staging
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: storefront
  template:
    metadata:
      labels:
        app.kubernetes.io/name: storefront
    spec:
      containers:
      - envFrom:
        - configMapRef:
            name: storefront-g62t54t4b6
        image: registry.example.com/shop/storefront
        name: storefront
        ports:
        - containerPort: 8080
          name: http
        readinessProbe:
          httpGet:
            path: /ready
            port: http
