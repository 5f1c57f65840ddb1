package deploy

import (
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A verdict is what happens to an object. It is empty until that is known.
type verdict string

const (
	created   verdict = "created"
	changed   verdict = "changed"
	unchanged verdict = "unchanged"
	pruned    verdict = "pruned"
)

func (o *object) judge() {
	switch {
	case o.before == nil:
		o.verdict = created
	case reflect.DeepEqual(contentOf(o.before), contentOf(o.after)):
		o.verdict = unchanged
	default:
		o.verdict = changed
	}
}

// guess stands in for the server, which cannot try an object before its namespace or its CRD is really there.
func (o *object) guess() {
	o.after, o.isUnchecked = o.desired, true
	if o.before != nil {
		o.after = &unstructured.Unstructured{Object: merged(o.before.DeepCopy().Object, o.desired.Object)}
	}
	o.judge()
}

func merged(into, from map[string]any) map[string]any {
	for key, value := range from {
		inner, isMap := value.(map[string]any)
		if old, wasMap := into[key].(map[string]any); isMap && wasMap {
			value = merged(old, inner)
		}
		into[key] = value
	}
	return into
}

// contentOf leaves out what changes without an apply.
func contentOf(o *unstructured.Unstructured) map[string]any {
	content := o.DeepCopy().Object
	delete(content, "status")
	for _, field := range []string{"creationTimestamp", "generation", "managedFields", "resourceVersion", "uid"} {
		unstructured.RemoveNestedField(content, "metadata", field)
	}
	return content
}

func (d *Deploy) report(o *object) {
	if o.verdict == "" || o.verdict == unchanged {
		return
	}
	var note string
	if o.isUnchecked {
		note = " (the server cannot check it before its namespace or CRD is applied)"
	} else if o.before != nil && ownerOf(o.before) != d.owner() && ownerOf(o.before) != "" && ownerOf(o.before) != noInventory {
		note = " (taken over from the inventory " + ownerOf(o.before) + ")"
	}
	d.print("%s %s%s", d.word(o.verdict), o.ref, note)
}

func (d *Deploy) word(v verdict) string {
	if d.DryRun {
		return "would be " + string(v)
	}
	return string(v)
}

func (d *Deploy) summarize(prunedCount int) {
	counts := map[verdict]int{}
	for _, o := range d.objects {
		counts[o.verdict]++
	}
	text := fmt.Sprintf("%d created, %d changed, %d unchanged, %d pruned.", counts[created], counts[changed], counts[unchanged], prunedCount)
	if d.DryRun {
		text = "Nothing was changed. An apply would have " + text
	}
	d.print("%s", text)
}
