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
	recreated verdict = "recreated"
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

// guess stands in for the server, which cannot try an object before other changes of the apply are really made.
func (o *object) guess() {
	o.after, o.isUnchecked = o.desired, true
	if o.before != nil {
		o.after = o.takeover.Foresee(o.before, o.desired)
	}
	o.judge()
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
	if o.rival != "" {
		note = " (taken over from " + o.rival + ")"
	}
	if o.isUnchecked {
		note += " (the server cannot check it before the changes that it needs are made)"
	}
	d.print("%s %s%s", d.word(o.verdict), o.Ref, note)
}

func (d *Deploy) word(v verdict) string {
	if d.DryRun {
		return "would be " + string(v)
	}
	return string(v)
}

func (d *Deploy) summarize() {
	counts := map[verdict]int{}
	for _, o := range d.objects {
		counts[o.verdict]++
	}
	text := fmt.Sprintf("%d created, %d changed, %d unchanged, %d pruned.",
		counts[created], counts[changed]+counts[recreated], counts[unchanged], len(d.pruned))
	if d.DryRun {
		text = "Nothing was changed. An apply would have " + text
	}
	d.print("%s", text)
}
