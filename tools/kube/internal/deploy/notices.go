package deploy

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/kube/internal/cluster"
	"rules_krm/tools/kube/internal/inventory"
)

// tellOfOldInventories names what stays behind on the inventories that objects were adopted from.
func (d *Deploy) tellOfOldInventories(ctx context.Context) {
	places := map[string]bool{}
	for _, o := range d.objects {
		if o.verdict != "" && o.before != nil {
			places[d.owner.OtherInventory(o.before)] = true
		}
	}
	delete(places, "")
	for _, place := range slices.Sorted(maps.Keys(places)) {
		old, err := inventory.Open(ctx, d.cluster, place)
		if err != nil || !old.Exists() {
			continue
		}
		var rest []string
		for _, ref := range old.Refs() {
			if d.byRef[ref] == nil {
				rest = append(rest, ref.String())
			}
		}
		notice := diag.Errorf("the inventory %s is still there, and lists nothing else", place).
			WithCure("If no deploy uses it, delete the %s.", old.Ref)
		if len(rest) > 0 {
			notice = diag.Errorf("the inventory %s still lists these, which this deploy will not prune", place).
				WithList(rest).
				WithCure("If no deploy uses it, delete them and the %s.", old.Ref)
		}
		d.say("warning: %v", notice)
	}
}

func joined(refs []cluster.Ref) string {
	const shown = 3
	var names []string
	for _, ref := range refs[:min(len(refs), shown)] {
		names = append(names, ref.String())
	}
	if len(refs) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(refs)-shown))
	}
	return strings.Join(names, ", ")
}

func (d *Deploy) tellOf(leftovers []*leftover) {
	for _, l := range leftovers {
		if l.why == nil {
			continue
		}
		notice := *l.why
		notice.Cause = fmt.Sprintf("Leaving %s, since %s", l.Ref, l.why.Cause)
		if l.fate == held {
			notice.Cause = fmt.Sprintf("warning: %s stays for now, since %s", l.Ref, l.why.Cause)
		}
		d.sayOnce("%v", &notice)
	}
}
