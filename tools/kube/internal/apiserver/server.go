// Package apiserver judges a resource as kube-apiserver would on a create, with that server's own code and no storage or admission.
package apiserver

import (
	"fmt"
	"io"
	_ "time/tzdata" // CronJobs name time zones, which Windows and small images lack.

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/apiserver/pkg/util/feature"
	basecompatibility "k8s.io/component-base/compatibility"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/capabilities"

	"rules_krm/tools/kube/internal/versions"
)

const (
	// MaxBody is the largest request that the server reads.
	MaxBody = 3 << 20
	// maxStored is the largest request that etcd takes by default.
	maxStored = 3 << 19
)

// A Server stands for one version of kube-apiserver with its default flags. A process has only one, since feature gates are global.
type Server struct {
	version    *versions.Version
	crds       map[schema.GroupKind]*definedKind
	nodePorts  *nodePorts
	converters map[string]managedfields.TypeConverter
}

// New returns the server of a version such as "1.34".
func New(name string) (*Server, error) {
	v, err := versions.Load(name)
	if err != nil {
		return nil, err
	}
	// Kubernetes logs values, which may be secret.
	klog.LogToStderr(false)
	klog.SetLoggerWithOptions(klog.Logger{})
	klog.SetOutput(io.Discard)
	// Nearly every cluster allows privileged containers, since its own add-ons need them.
	capabilities.Initialize(capabilities.Capabilities{AllowPrivileged: true})
	s := &Server{version: v, crds: map[schema.GroupKind]*definedKind{}, converters: map[string]managedfields.TypeConverter{}}
	s.ReleaseNodePorts()
	return s, emulate(version.MustParse(name))
}

// emulate gives the feature gates and the libraries of CEL the state that they have in a version.
func emulate(wanted *version.Version) error {
	effective := compatibility.DefaultComponentGlobalsRegistry.EffectiveVersionFor(basecompatibility.DefaultKubeComponent).(basecompatibility.MutableEffectiveVersion)
	effective.SetEmulationVersion(wanted)
	effective.SetMinCompatibilityVersion(wanted.SubtractMinor(1))
	return feature.DefaultMutableFeatureGate.SetEmulationVersionAndMinCompatibilityVersion(wanted, wanted.SubtractMinor(1))
}

// Version returns the name of the server's version.
func (s *Server) Version() string { return s.version.Name }

// Create judges a resource, which is given as JSON.
func (s *Server) Create(kind schema.GroupVersionKind, body []byte) (verdict Verdict) {
	// The real server also turns a panic into a rejection.
	defer func() {
		if cause := recover(); cause != nil {
			verdict.reject(Problem{Text: fmt.Sprintf("the server's code fails on it: %v", cause)})
		}
	}()
	if len(body) > MaxBody {
		verdict.reject(Problem{Text: fmt.Sprintf("Request entity too large: limit is %d", MaxBody), Hint: "Split the resource."})
		return verdict
	}
	var object map[string]any
	if err := json.Unmarshal(body, &object); err != nil {
		verdict.reject(Problem{Text: err.Error()})
		return verdict
	}
	if builtin, _ := s.version.Find(kind); builtin.Definition != "" {
		s.createBuiltin(&verdict, builtin, body, object)
	} else if defined := s.crds[kind.GroupKind()]; defined != nil {
		s.createCustom(&verdict, defined, kind, body, object)
	} else {
		s.explainUnknown(&verdict, kind)
	}
	return verdict
}

func checkStoredSize(verdict *Verdict, size int) {
	if size > maxStored && len(verdict.Errors) == 0 {
		verdict.reject(Problem{Text: "etcdserver: request is too large", Hint: fmt.Sprintf("It has %d bytes, and etcd takes %d by default.", size, maxStored)})
	}
}
