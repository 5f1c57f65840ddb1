package reslist

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/textindex"
	"rules_krm/tools/internal/yamltext"
)

// few resources are not worth narrowing further.
const few = 2

// An index lists, for each text of an aspect, the entries that have had it at some time.
type index struct {
	textindex.Index
	entries map[string][]*entry
}

func (l *List) textsOf(item *resource.Resource, a aspect) (texts []string) {
	if item.IsNilOrEmpty() {
		return nil
	}
	switch a {
	case byLabel, byAnnotation:
		field := map[aspect]string{byLabel: yaml.LabelsField, byAnnotation: yaml.AnnotationsField}[a]
		for key, value := range yamltext.Fields(yamltext.Field(yamltext.Field(item.YNode(), yaml.MetadataField), field)) {
			// A selector cannot have a longer value.
			texts = append(texts, key.Value, key.Value+"="+value.Value[:min(len(value.Value), 64)])
		}
	case byImage:
		return l.images.in(item)
	default:
		for _, id := range append(item.PrevIds(), item.CurId()) {
			switch a {
			case byName:
				texts = append(texts, id.Name)
			case byKind:
				texts = append(texts, id.Kind)
			default:
				texts = append(texts, id.Namespace, id.EffectiveNamespace())
			}
		}
	}
	return texts
}

func (l *List) note(e *entry, a aspect) {
	if e.texts == nil {
		e.texts = new([aspects][]string)
	}
	x, old := l.indexes[a], e.texts[a]
	e.texts[a] = l.textsOf(e.item, a)
	slices.Sort(e.texts[a])
	e.texts[a] = slices.Compact(e.texts[a])
	for _, text := range e.texts[a] {
		if _, had := slices.BinarySearch(old, text); !had {
			if x.entries[text] == nil {
				x.Add(text)
			}
			x.entries[text] = append(x.entries[text], e)
		}
	}
}

func (l *List) reindex(e *entry) {
	for a, x := range l.indexes {
		if x != nil {
			l.note(e, aspect(a))
		}
	}
}

func (l *List) index(a aspect) *index {
	if l.indexes[a] == nil {
		l.indexes[a] = &index{entries: map[string][]*entry{}}
		for _, e := range l.entries {
			l.note(e, a)
		}
	}
	return l.indexes[a]
}

// match returns the entries that a query holds for, or a few more, in any order.
func (l *List) match(q Query) []*entry {
	// An expression costs more, so it comes last.
	q = slices.Clone(q)
	slices.SortStableFunc(q, func(a, b term) int { return cmp.Compare(min(len(a.expression), 1), min(len(b.expression), 1)) })
	best, least := -1, len(l.entries)+1
	for i := range q {
		if least <= few || q[i].expression != "" && least <= 16*few {
			q = q[:i]
			break
		}
		x, count := l.index(q[i].aspect), 0
		if q[i].expression != "" {
			q[i].texts = x.Matching(q[i].expression)
		}
		for _, text := range q[i].texts {
			count += len(x.entries[text])
		}
		if count < least || best < 0 {
			best, least = i, count
		}
	}
	if best < 0 {
		return l.entries
	}
	var found []*entry
	for _, text := range q[best].texts {
		found = append(found, l.indexes[q[best].aspect].entries[text]...)
	}
	for _, t := range q {
		if len(t.texts) <= few {
			found = slices.DeleteFunc(found, func(e *entry) bool {
				return !slices.ContainsFunc(t.texts, func(text string) bool { return slices.Contains(e.texts[t.aspect], text) })
			})
		}
	}
	return found
}

func (l *List) lend(entries []*entry) []*resource.Resource {
	entries = slices.SortedFunc(slices.Values(entries), func(a, b *entry) int { return a.position - b.position })
	var resources []*resource.Resource
	for _, e := range slices.Compact(entries) {
		if !e.item.IsNilOrEmpty() {
			l.lent, resources = append(l.lent, e), append(resources, e.item)
		}
	}
	return resources
}

// Find returns the resources that any of the queries holds for, and maybe others, in their order.
// The caller may change them until the next call of a method.
func (l *List) Find(queries ...Query) []*resource.Resource {
	l.refresh()
	var found []*entry
	for _, q := range queries {
		found = append(found, l.match(q)...)
	}
	for _, e := range found {
		l.images.unseen(e)
	}
	return l.lend(found)
}

// imageFields is what the list knows of the entries of images that have run.
// The first of them gets all resources, since it also refuses or normalises some that it does not match.
type imageFields struct {
	hasRun bool
	specs  types.FsSlice
	// keys are those that an image can stand under, or nil for any.
	keys []string
	// changed holds the entries that other steps have had since.
	changed []*entry
}

func (f *imageFields) unseen(e *entry) {
	if f.hasRun {
		f.changed = append(f.changed, e)
	}
}

func (f *imageFields) in(item *resource.Resource) (texts []string) {
	if item.GetKind() == "CustomResourceDefinition" {
		return nil
	}
	yamltext.Walk(item.YNode(), func(trail yamltext.Trail, node *yaml.Node) {
		if node.Kind == yaml.ScalarNode && (f.keys == nil || slices.ContainsFunc(trail, func(step yamltext.Step) bool { return slices.Contains(f.keys, step.Key()) })) {
			texts = append(texts, node.Value)
		}
	})
	return texts
}

// FindImage is Find for an entry of images, which looks in the lists of containers and in the fields of specs.
func (l *List) FindImage(name string, specs types.FsSlice) []*resource.Resource {
	if l.images.hasRun && !slices.Equal(specs, l.images.specs) {
		l.DropIndexes()
	}
	l.refresh()
	if !l.images.hasRun {
		l.images = imageFields{hasRun: true, specs: specs, keys: []string{"image"}}
		for _, spec := range specs {
			last := strings.TrimSuffix(spec.Path[strings.LastIndex(spec.Path, "/")+1:], "[]")
			if last == "" || strings.Contains(spec.Path, `\`) || strings.ContainsFunc(last, func(c rune) bool { return !unicode.IsLetter(c) }) {
				l.images.keys = nil
				break
			}
			l.images.keys = append(l.images.keys, last)
		}
		return l.lend(l.entries)
	}
	// Kustomize allows less after the name.
	found := slices.Concat(l.match(Query{{aspect: byImage, expression: "^" + name + "(:|@|$)"}}), l.images.changed)
	if l.images.changed = nil; strings.ContainsAny(name, `\[{(`) && !isWhole(name) {
		found = l.entries
	}
	return l.lend(found)
}

// isWhole reports whether a name is an expression of its own, so that what follows it keeps its meaning.
func isWhole(name string) bool {
	_, err := regexp.Compile("(?:" + name + ")")
	return err == nil
}
