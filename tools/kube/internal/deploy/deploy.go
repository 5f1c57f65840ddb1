// Package deploy applies a manifest to a cluster, prunes what it no longer has, and shows either beforehand.
package deploy

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/repository"
	"rules_krm/tools/internal/secrets"
	"rules_krm/tools/internal/stamp"
	"rules_krm/tools/kube/internal/cluster"
	"rules_krm/tools/kube/internal/holds"
	"rules_krm/tools/kube/internal/inventory"
	"rules_krm/tools/kube/internal/owners"
)

// Settings are what the rule kustomize_deploy tells its verbs.
type Settings struct {
	Label   string `json:"deploy"`
	Context string `json:"context"`
	// Inventory is NAMESPACE/NAME, or empty.
	Inventory string            `json:"inventory"`
	Namespace string            `json:"namespace"`
	Sensitive bool              `json:"sensitive"`
	Unstamped []stamp.Unstamped `json:"unstamped"`
}

// Options are the flags of a verb.
type Options struct {
	DryRun, Wait, NoHooks bool
	// Timeout holds for each wait by itself: for the lock, for a hook, for a deletion, and for readiness.
	Timeout time.Duration
	// Each of these allows what is refused by default.
	Adopt, AllowEmpty, ForceConflicts, PruneData, Recreate bool
}

// A Build is what a deploy applies.
type Build struct {
	Manifest []byte
	// Releases has the Helm release of each resource, as far as the render knows it.
	Releases []string
}

// A Deploy is one run of one verb.
type Deploy struct {
	Settings
	Options
	Workspace *repository.Workspace
	// Secrets has those that only the build knows, and gains those of the manifest.
	Secrets secrets.Set
	// Out gets what happens to objects, and Messages the progress and the warnings.
	Out, Messages io.Writer

	cluster *cluster.Cluster
	owner   owners.Deploy
	// inventory is nil if the deploy has none.
	inventory *inventory.Inventory
	isLocked  bool
	// isCutOff tells that a request got no answer, and so may still be carried out.
	isCutOff      atomic.Bool
	isUnreachable atomic.Bool
	// isDiff has a conflict noted on its object, where an apply would fail.
	isDiff     bool
	isDeletion bool
	// shown has the objects of a deletion as they were when the user agreed to it. It is nil until then.
	shown map[cluster.Ref]*leftover

	// all has the resources in the manifest's order, and objects those that are no hooks.
	all, objects []*object
	byRef        map[cluster.Ref]*object
	// unfinished is why the build must not be applied, or nil.
	unfinished error
	releases   []*release
	// autoscalers are those of the build.
	autoscalers []*unstructured.Unstructured
	// plan is that of the last sort.
	plan *holds.Plan
	// pruned has what this run has deleted as left over.
	pruned []*leftover

	// hiding guards Secrets, which builds its index at its first use.
	hiding sync.Mutex
	said   sync.Map
}

// Open reads the build, and the inventory. It changes nothing.
func (d *Deploy) Open(ctx context.Context, build Build) (err error) {
	d.owner = owners.Deploy{Inventory: d.Inventory, Label: d.Label, Workspace: d.Workspace}
	if err := d.read(build); err != nil {
		return err
	}
	if d.cluster, err = cluster.Connect(ctx, d.Context, d); err != nil {
		return err
	}
	d.say("Using the context %s, at %s.", d.Context, d.cluster.Server)
	if err := d.resolve(ctx); err != nil {
		return err
	}
	if d.Inventory == "" {
		return nil
	}
	if d.inventory, err = inventory.Open(ctx, d.cluster, d.Inventory); err != nil {
		return err
	}
	if d.byRef[d.inventory.Ref] != nil {
		return diag.Errorf("the build has the %s, which is also its inventory", d.inventory.Ref).
			WithCure("Give the inventory another name.")
	}
	return nil
}

func (d *Deploy) say(format string, args ...any) {
	_, _ = fmt.Fprintf(d.Messages, format+"\n", args...)
}

// sayOnce is for what a run may come across again.
func (d *Deploy) sayOnce(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if _, isOld := d.said.LoadOrStore(text, true); !isOld {
		d.say("%s", text)
	}
}

func (d *Deploy) print(format string, args ...any) { _, _ = fmt.Fprintf(d.Out, format+"\n", args...) }

// hide is for all that the server says, since it quotes the values that it rejects.
func (d *Deploy) hide(text string) string {
	d.hiding.Lock()
	defer d.hiding.Unlock()
	return d.Secrets.Hide(text)
}

// HandleWarningHeader shows each of the server's warnings once.
func (d *Deploy) HandleWarningHeader(_ int, _, text string) { d.sayOnce("warning: %s", d.hide(text)) }
