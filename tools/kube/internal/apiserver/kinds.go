package apiserver

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresourcedefinition"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/kube-aggregator/pkg/registry/apiservice"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/resource"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingadmissionpolicy"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingadmissionpolicybinding"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingwebhookconfiguration"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/resolver"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingadmissionpolicy"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingadmissionpolicybinding"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingwebhookconfiguration"
	"k8s.io/kubernetes/pkg/registry/apps/controllerrevision"
	"k8s.io/kubernetes/pkg/registry/apps/daemonset"
	"k8s.io/kubernetes/pkg/registry/apps/deployment"
	"k8s.io/kubernetes/pkg/registry/apps/replicaset"
	"k8s.io/kubernetes/pkg/registry/apps/statefulset"
	"k8s.io/kubernetes/pkg/registry/autoscaling/horizontalpodautoscaler"
	"k8s.io/kubernetes/pkg/registry/batch/cronjob"
	"k8s.io/kubernetes/pkg/registry/batch/job"
	"k8s.io/kubernetes/pkg/registry/certificates/certificates"
	"k8s.io/kubernetes/pkg/registry/certificates/clustertrustbundle"
	"k8s.io/kubernetes/pkg/registry/certificates/podcertificaterequest"
	"k8s.io/kubernetes/pkg/registry/coordination/lease"
	"k8s.io/kubernetes/pkg/registry/core/configmap"
	"k8s.io/kubernetes/pkg/registry/core/endpoint"
	"k8s.io/kubernetes/pkg/registry/core/event"
	"k8s.io/kubernetes/pkg/registry/core/limitrange"
	"k8s.io/kubernetes/pkg/registry/core/namespace"
	"k8s.io/kubernetes/pkg/registry/core/node"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolume"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolumeclaim"
	"k8s.io/kubernetes/pkg/registry/core/pod"
	"k8s.io/kubernetes/pkg/registry/core/podtemplate"
	"k8s.io/kubernetes/pkg/registry/core/replicationcontroller"
	"k8s.io/kubernetes/pkg/registry/core/resourcequota"
	"k8s.io/kubernetes/pkg/registry/core/secret"
	"k8s.io/kubernetes/pkg/registry/core/serviceaccount"
	"k8s.io/kubernetes/pkg/registry/discovery/endpointslice"
	"k8s.io/kubernetes/pkg/registry/flowcontrol/flowschema"
	"k8s.io/kubernetes/pkg/registry/flowcontrol/prioritylevelconfiguration"
	"k8s.io/kubernetes/pkg/registry/networking/ingress"
	"k8s.io/kubernetes/pkg/registry/networking/ingressclass"
	"k8s.io/kubernetes/pkg/registry/networking/ipaddress"
	"k8s.io/kubernetes/pkg/registry/networking/networkpolicy"
	"k8s.io/kubernetes/pkg/registry/networking/servicecidr"
	"k8s.io/kubernetes/pkg/registry/node/runtimeclass"
	"k8s.io/kubernetes/pkg/registry/policy/poddisruptionbudget"
	"k8s.io/kubernetes/pkg/registry/rbac/clusterrole"
	"k8s.io/kubernetes/pkg/registry/rbac/clusterrolebinding"
	"k8s.io/kubernetes/pkg/registry/rbac/role"
	"k8s.io/kubernetes/pkg/registry/rbac/rolebinding"
	"k8s.io/kubernetes/pkg/registry/resource/deviceclass"
	"k8s.io/kubernetes/pkg/registry/resource/devicetaintrule"
	"k8s.io/kubernetes/pkg/registry/resource/resourceclaim"
	"k8s.io/kubernetes/pkg/registry/resource/resourceclaimtemplate"
	"k8s.io/kubernetes/pkg/registry/resource/resourceslice"
	"k8s.io/kubernetes/pkg/registry/scheduling/priorityclass"
	"k8s.io/kubernetes/pkg/registry/storage/csidriver"
	"k8s.io/kubernetes/pkg/registry/storage/csinode"
	"k8s.io/kubernetes/pkg/registry/storage/csistoragecapacity"
	"k8s.io/kubernetes/pkg/registry/storage/storageclass"
	"k8s.io/kubernetes/pkg/registry/storage/volumeattachment"
	"k8s.io/kubernetes/pkg/registry/storage/volumeattributesclass"
	"k8s.io/kubernetes/pkg/registry/storagemigration/storagemigration"
)

// creators has each built-in kind that any supported version serves.
var creators = map[string]creator{
	"Binding":               createBinding,
	"ConfigMap":             stored(configmap.Strategy),
	"Endpoints":             stored(endpoint.Strategy),
	"Event":                 stored(event.Strategy),
	"LimitRange":            stored(limitrange.Strategy),
	"Namespace":             stored(namespace.Strategy),
	"Node":                  stored(node.Strategy),
	"PersistentVolume":      stored(persistentvolume.Strategy),
	"PersistentVolumeClaim": stored(persistentvolumeclaim.Strategy),
	"Pod":                   createPod,
	"PodTemplate":           stored(podtemplate.Strategy),
	"ReplicationController": stored(replicationcontroller.Strategy),
	"ResourceQuota":         stored(resourcequota.Strategy),
	"Secret":                stored(secret.Strategy),
	"Service":               createService,
	"ServiceAccount":        stored(serviceaccount.Strategy),
	"MutatingAdmissionPolicy.admissionregistration.k8s.io":          stored(mutatingadmissionpolicy.NewStrategy(nil, noResolver)),
	"MutatingAdmissionPolicyBinding.admissionregistration.k8s.io":   stored(mutatingadmissionpolicybinding.NewStrategy(nil, nil, noResolver)),
	"MutatingWebhookConfiguration.admissionregistration.k8s.io":     stored(mutatingwebhookconfiguration.Strategy),
	"ValidatingAdmissionPolicy.admissionregistration.k8s.io":        stored(validatingadmissionpolicy.NewStrategy(nil, noResolver)),
	"ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io": stored(validatingadmissionpolicybinding.NewStrategy(nil, nil, noResolver)),
	"ValidatingWebhookConfiguration.admissionregistration.k8s.io":   stored(validatingwebhookconfiguration.Strategy),
	"CustomResourceDefinition.apiextensions.k8s.io":                 stored(customresourcedefinition.NewStrategy(legacyscheme.Scheme)),
	"APIService.apiregistration.k8s.io":                             stored(apiservice.NewStrategy(legacyscheme.Scheme)),
	"ControllerRevision.apps":                                       stored(controllerrevision.Strategy),
	"DaemonSet.apps":                                                stored(daemonset.Strategy),
	"Deployment.apps":                                               stored(deployment.Strategy),
	"ReplicaSet.apps":                                               stored(replicaset.Strategy),
	"StatefulSet.apps":                                              stored(statefulset.Strategy),
	"SelfSubjectReview.authentication.k8s.io":                       createSelfReview,
	"TokenReview.authentication.k8s.io":                             createTokenReview,
	"LocalSubjectAccessReview.authorization.k8s.io":                 createLocalAccessReview,
	"SelfSubjectAccessReview.authorization.k8s.io":                  createSelfAccessReview,
	"SelfSubjectRulesReview.authorization.k8s.io":                   createRulesReview,
	"SubjectAccessReview.authorization.k8s.io":                      createAccessReview,
	"HorizontalPodAutoscaler.autoscaling":                           stored(horizontalpodautoscaler.Strategy),
	"CronJob.batch":                                                 stored(cronjob.Strategy),
	"Job.batch":                                                     stored(job.Strategy),
	"CertificateSigningRequest.certificates.k8s.io":                 stored(certificates.Strategy),
	"ClusterTrustBundle.certificates.k8s.io":                        stored(clustertrustbundle.Strategy),
	"PodCertificateRequest.certificates.k8s.io":                     stored(podcertificaterequest.NewStrategy()),
	"Lease.coordination.k8s.io":                                     stored(lease.Strategy),
	"EndpointSlice.discovery.k8s.io":                                stored(endpointslice.Strategy),
	"Event.events.k8s.io":                                           stored(event.Strategy),
	"FlowSchema.flowcontrol.apiserver.k8s.io":                       stored(flowschema.Strategy),
	"PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io":       stored(prioritylevelconfiguration.Strategy),
	"IPAddress.networking.k8s.io":                                   stored(ipaddress.Strategy),
	"Ingress.networking.k8s.io":                                     stored(ingress.Strategy),
	"IngressClass.networking.k8s.io":                                stored(ingressclass.Strategy),
	"NetworkPolicy.networking.k8s.io":                               stored(networkpolicy.Strategy),
	"ServiceCIDR.networking.k8s.io":                                 stored(servicecidr.Strategy),
	"RuntimeClass.node.k8s.io":                                      stored(runtimeclass.Strategy),
	"PodDisruptionBudget.policy":                                    stored(poddisruptionbudget.Strategy),
	"ClusterRole.rbac.authorization.k8s.io":                         stored(clusterrole.Strategy),
	"ClusterRoleBinding.rbac.authorization.k8s.io":                  stored(clusterrolebinding.Strategy),
	"Role.rbac.authorization.k8s.io":                                stored(role.Strategy),
	"RoleBinding.rbac.authorization.k8s.io":                         stored(rolebinding.Strategy),
	"DeviceClass.resource.k8s.io":                                   stored(deviceclass.Strategy),
	"DeviceTaintRule.resource.k8s.io":                               stored(devicetaintrule.Strategy),
	"ResourceClaim.resource.k8s.io":                                 stored(resourceclaim.NewStrategy(adminNamespaces{}, nil)),
	"ResourceClaimTemplate.resource.k8s.io":                         stored(resourceclaimtemplate.NewStrategy(adminNamespaces{})),
	"ResourceSlice.resource.k8s.io":                                 stored(resourceslice.Strategy),
	"PriorityClass.scheduling.k8s.io":                               stored(priorityclass.Strategy),
	"CSIDriver.storage.k8s.io":                                      stored(csidriver.Strategy),
	"CSINode.storage.k8s.io":                                        stored(csinode.Strategy),
	"CSIStorageCapacity.storage.k8s.io":                             stored(csistoragecapacity.Strategy),
	"StorageClass.storage.k8s.io":                                   stored(storageclass.Strategy),
	"VolumeAttachment.storage.k8s.io":                               stored(volumeattachment.Strategy),
	"VolumeAttributesClass.storage.k8s.io":                          stored(volumeattributesclass.Strategy),
	"StorageVersionMigration.storagemigration.k8s.io":               stored(storagemigration.Strategy),
}

// noResolver is never asked without an authorizer, but the strategies insist on one.
var noResolver resolver.ResourceResolverFunc

// createPod names the default account, as admission does in every real cluster. A projected token is invalid without one.
func createPod(ctx context.Context, s *Server, object runtime.Object) error {
	own := object.(*core.Pod)
	if _, isMirror := own.Annotations[core.MirrorPodAnnotationKey]; !isMirror {
		own.Spec.ServiceAccountName = cmp.Or(own.Spec.ServiceAccountName, "default")
		own.Spec.DeprecatedServiceAccount = own.Spec.ServiceAccountName //nolint:staticcheck // The server keeps the two equal.
	}
	return stored(pod.Strategy)(ctx, s, own)
}

// adminNamespaces allows administrative access to devices everywhere, since the labels of a cluster's namespaces are not known.
type adminNamespaces struct{ coreclient.NamespaceInterface }

func (adminNamespaces) Get(context.Context, string, metav1.GetOptions) (*corev1.Namespace, error) {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{resource.DRAAdminNamespaceLabelKey: "true"}}}, nil
}
