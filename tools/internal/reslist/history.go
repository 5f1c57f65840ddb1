package reslist

import (
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"rules_krm/tools/internal/yamltext"
)

// HistoryAnnotation lists the steps that a resource has been through. With any buildMetadata, each step adds itself.
const HistoryAnnotation = "alpha.config.kubernetes.io/transformations"

// A history is that annotation's text, which resources with the same past share.
// It is a YAML list, so a step can be appended where kustomize parses and prints it for each resource.
type history struct {
	text strings.Builder
	// before is the text without the latest step, which has this number.
	before string
	step   int
}

// AddToHistory does what kustomize's AddTransformerAnnotation does.
func (l *List) AddToHistory(step *resource.Origin) error {
	added, err := (&resource.Transformations{step}).String()
	if err != nil {
		return err
	}
	l.refresh()
	l.steps++
	begun := map[string]*history{}
	for _, e := range l.entries {
		if h := e.history; h != nil && h.step != l.steps {
			h.before, h.step = h.text.String(), l.steps
			h.text.WriteString(added)
		}
		switch {
		case e.historyNode != nil:
			e.historyNode.Value = e.history.text.String()
		case !e.item.IsNilOrEmpty():
			if err := l.rewriteHistory(e, step, begun); err != nil {
				return err
			}
			l.reindex(e)
		}
	}
	return nil
}

// rewriteHistory is for a resource that is new or may have changed. begun has this step's new histories, by their text before it.
func (l *List) rewriteHistory(e *entry, step *resource.Origin, begun map[string]*history) error {
	origin, err := e.item.GetOrigin()
	if err != nil {
		return err
	}
	if origin == nil {
		// Kustomize takes it for a resource that the step made.
		return e.item.SetOrigin(step)
	}
	annotations := e.item.GetAnnotations()
	before := annotations[HistoryAnnotation]
	if e.history == nil || e.history.before != before {
		e.history = begun[before]
	}
	if e.history == nil {
		if err := e.item.AddTransformation(step); err != nil {
			return err
		}
		e.history = &history{before: before, step: l.steps}
		e.history.text.WriteString(e.item.GetAnnotations()[HistoryAnnotation])
		begun[before] = e.history
	}
	annotations[HistoryAnnotation] = e.history.text.String()
	if err := e.item.SetAnnotations(annotations); err != nil {
		return err
	}
	e.historyNode = historyNodeOf(e.item)
	return nil
}

func historyNodeOf(item *resource.Resource) *yaml.Node {
	return yamltext.Field(yamltext.Annotations(item.YNode()), HistoryAnnotation)
}

// SetHistoryAside puts a short text in the place of the history of the resources that Find has just returned.
// The function that it returns undoes that, where the text is still there.
func (l *List) SetHistoryAside() (restore func()) {
	const standIn = "the history that the runner has set aside"
	texts := map[*resource.Resource]string{}
	for _, e := range l.lent {
		if e.historyNode != nil {
			texts[e.item], e.historyNode.Value = e.historyNode.Value, standIn
		}
	}
	return func() {
		for item, text := range texts {
			if node := historyNodeOf(item); node != nil && node.Value == standIn {
				node.Value = text
			}
		}
	}
}
