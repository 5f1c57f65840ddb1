package deploy

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"rules_krm/tools/internal/hooks"
	"rules_krm/tools/kube/internal/cluster"
	"rules_krm/tools/kube/internal/fields"
	"rules_krm/tools/kube/internal/holds"
	"rules_krm/tools/kube/internal/inventory"
	"rules_krm/tools/kube/internal/owners"
)

// A release is the resources of one chart. Helm decides for each whether a run is an install or an upgrade.
type release struct {
	// name is empty for the resources that are not known to be a chart's.
	name    string
	objects []*object
	// digest tells whether the hooks of an upgrade have changed, although their objects are gone.
	digest string

	// before and after are the events of this run.
	before, after []hooks.Event
	isUnfinished  bool
	hasNewHooks   bool
}

func (o *object) runsBefore() bool { return o.hook != nil && o.hook.RunsAt(o.release.before...) }

func (o *object) runsAfter() bool { return o.hook != nil && o.hook.RunsAt(o.release.after...) }

// gatherReleases falls back on the usual labels, for a chart that was rendered elsewhere.
func (d *Deploy) gatherReleases(rendered map[*object]string) {
	byName := map[string]*release{}
	for _, o := range d.all {
		labels := o.desired.GetLabels()
		name := cmp.Or(rendered[o], labels["app.kubernetes.io/instance"], labels["release"])
		if byName[name] == nil {
			byName[name] = &release{name: name}
			d.releases = append(d.releases, byName[name])
		}
		o.release = byName[name]
		o.release.objects = append(o.release.objects, o)
	}
	for _, r := range d.releases {
		r.digest = d.digestOfHooks(r)
	}
}

// digestOfHooks leaves out what is secret, since the inventory is no Secret and a short value can be guessed from its
// hash.
func (d *Deploy) digestOfHooks(r *release) string {
	digest := sha256.New()
	for _, o := range r.objects {
		if o.hook == nil || !o.hook.RunsAt(hooks.PreUpgrade, hooks.PostUpgrade) {
			continue
		}
		_, _ = fmt.Fprintln(digest, o.Ref)
		if !d.Sensitive && o.GroupKind != cluster.Secret {
			_, _ = fmt.Fprintln(digest, o.desired.Object)
		}
	}
	return fmt.Sprintf("%.6x", digest.Sum(nil))
}

func (d *Deploy) recordedReleases() map[string]inventory.Release {
	if d.inventory == nil {
		return nil
	}
	return d.inventory.Releases
}

// planHooksOfApply needs the survey of the ordinary objects.
func (d *Deploy) planHooksOfApply() {
	recorded := d.recordedReleases()
	for _, r := range d.releases {
		known, isKnown := recorded[r.name]
		r.before, r.after = []hooks.Event{hooks.PreUpgrade}, []hooks.Event{hooks.PostUpgrade}
		r.isUnfinished = !known.IsInstalled
		r.hasNewHooks = isKnown && known.Hooks != r.digest
		switch {
		case known.IsInstalled:
		case !d.isLive(r, len(recorded) > 0):
			r.before, r.after = []hooks.Event{hooks.PreInstall}, []hooks.Event{hooks.PostInstall}
		case isKnown:
			// Helm would only upgrade after an install that failed midway, and so never finish it.
			r.after = append(r.after, hooks.PostInstall)
		default:
			r.isUnfinished = false
		}
		if d.NoHooks {
			r.before, r.after = nil, nil
		}
	}
	for _, o := range d.all {
		if o.hook != nil && !o.hook.RunsInApply() {
			d.sayOnce("Leaving out %s, a %s hook, which no apply runs.", o.Ref, o.hook)
		}
	}
}

// isLive reports whether the cluster has objects that only an earlier install of a release can have left.
func (d *Deploy) isLive(r *release, hasRecord bool) bool {
	objects := only(r.objects, func(o *object) bool { return o.hook == nil })
	if r.name == "" || len(objects) == 0 && !hasRecord {
		objects = d.objects
	}
	firstHooks := only(r.objects, func(o *object) bool { return o.hook != nil && o.hook.RunsAt(hooks.PreInstall) })
	needed := d.neededBy(firstHooks)
	return slices.ContainsFunc(objects, func(o *object) bool {
		if o.before == nil || slices.Contains(needed, o) {
			return false
		}
		outlivesARelease := owners.KeptBy(o.before) != "" || holds.IsContainer(o.GroupKind) || o.GroupKind == cluster.Claim
		isByHand := o.rival == "" && !fields.IsApplied(o.before) && owners.WasFound(o.before)
		return !outlivesARelease && !isByHand
	})
}

// neededBy returns the ordinary objects without which the pods of hooks cannot run, such as a generated Secret.
func (d *Deploy) neededBy(running []*object) (needed []*object) {
	hasAccount := false
	for _, o := range running {
		for _, ref := range holds.References(o.desired) {
			if used := d.byRef[ref]; used != nil && used.hook == nil && !slices.Contains(needed, used) {
				needed = append(needed, used)
				hasAccount = hasAccount || ref.GroupKind == cluster.Account
			}
		}
	}
	if !hasAccount {
		return needed
	}
	return append(needed, only(d.objects, func(o *object) bool { return o.Group == "rbac.authorization.k8s.io" })...)
}

// noteReleases records the installs that begin.
func (d *Deploy) noteReleases() {
	recorded := d.recordedReleases()
	for _, r := range d.releases {
		if _, isKnown := recorded[r.name]; !isKnown && recorded != nil {
			recorded[r.name] = inventory.Release{IsInstalled: !r.isUnfinished, Hooks: r.digest}
		}
	}
}

// noteInstalled records that all hooks have run, and forgets the releases that have left the build.
func (d *Deploy) noteInstalled() {
	recorded := d.recordedReleases()
	if recorded == nil {
		return
	}
	clear(recorded)
	for _, r := range d.releases {
		recorded[r.name] = inventory.Release{IsInstalled: true, Hooks: r.digest}
	}
}

// planHooksOfDeletion runs the hooks of the releases that this deploy has applied, and that no one else has taken a
// part of.
func (d *Deploy) planHooksOfDeletion(leftovers []*leftover) {
	recorded := d.recordedReleases()
	hasObjects, isShared := map[*release]bool{}, map[*release]bool{}
	for _, l := range leftovers {
		if o := d.byRef[l.Ref]; o != nil && o.hook == nil && !holds.IsContainer(o.GroupKind) {
			hasObjects[o.release] = hasObjects[o.release] || l.fate == doomed
			isShared[o.release] = isShared[o.release] || l.fate == foreign || l.fate == handedOver
		}
	}
	for _, r := range d.releases {
		_, isKnown := recorded[r.name]
		r.before, r.after = nil, nil
		if !d.NoHooks && !isShared[r] && (isKnown || len(recorded) == 0 && hasObjects[r]) {
			r.before, r.after = []hooks.Event{hooks.PreDelete}, []hooks.Event{hooks.PostDelete}
		}
	}
}
