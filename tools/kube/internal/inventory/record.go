package inventory

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/internal/repository"
	"rules_krm/tools/kube/internal/cluster"
)

const (
	formatName    = "rules_krm inventory "
	formatVersion = "2"
	// maxBytes is within the limit of a ConfigMap.
	maxBytes = 1_000_000
)

// A State is the key of the ConfigMap that lists an object.
type State string

// The states.
const (
	// Listed objects may have been applied by the inventory's deploy.
	Listed State = "objects"
	// Inherited objects are from version 1, which several deploys may have shared.
	Inherited State = "inherited"
	// Missing objects were not found by the last run. One more run looks for them, in case that answer was wrong.
	Missing State = "missing"
)

// A Release is what is known of the hooks of one chart.
type Release struct {
	// IsInstalled is false until the hooks of its install have all succeeded.
	IsInstalled bool
	// Hooks is a digest of the hooks that the last apply had.
	Hooks string
}

// A Record is the content of an inventory.
type Record struct {
	// Deploy is a label. It is empty in a new inventory, and in one of version 1.
	Deploy     string
	Repository repository.Mark
	Objects    map[cluster.Ref]State
	Releases   map[string]Release
	// NeedsFence tells that requests of a run that has lost the lock may still arrive.
	NeedsFence bool
}

// Refs returns all objects, in a fixed order.
func (r *Record) Refs() []cluster.Ref {
	return slices.SortedFunc(maps.Keys(r.Objects), func(a, b cluster.Ref) int {
		return slices.Compare(rowOf(a), rowOf(b))
	})
}

func rowOf(ref cluster.Ref) []string { return []string{ref.Group, ref.Kind, ref.Namespace, ref.Name} }

func decode(data map[string]string) (Record, error) {
	record := Record{
		Deploy:     data["deploy"],
		Objects:    map[cluster.Ref]State{},
		Releases:   map[string]Release{},
		NeedsFence: data["fence"] != "",
	}
	version, isInventory := strings.CutPrefix(data["format"], formatName)
	if !isInventory {
		return record, diag.Errorf("it is there already, and is no inventory").WithCure("Give the inventory another name.")
	}
	if version != "1" && version != formatVersion {
		return record, diag.Errorf("it has the format %s, and this release knows only 1 and %s", version, formatVersion).
			WithCure("Upgrade rules_krm.")
	}
	for _, state := range []State{Missing, Inherited, Listed} {
		rows, err := rowsOf(data, string(state), "GROUP/KIND/NAMESPACE/NAME")
		if err != nil {
			return record, err
		}
		if version == "1" {
			state = Inherited
		}
		for _, row := range rows {
			kind := schema.GroupKind{Group: row[0], Kind: row[1]}
			record.Objects[cluster.Ref{GroupKind: kind, Namespace: row[2], Name: row[3]}] = state
		}
	}
	rows, err := rowsOf(data, "releases", "NAME/STATE/DIGEST")
	if err != nil {
		return record, err
	}
	for _, row := range rows {
		record.Releases[row[0]] = Release{IsInstalled: row[1] == "installed", Hooks: row[2]}
	}
	record.Repository, err = repository.Parse(strings.TrimSpace(data["repository"]))
	return record, err
}

// rowsOf reads lines of a form. The second and the last part of each must be there.
func rowsOf(data map[string]string, key, form string) (rows [][]string, err error) {
	for line := range strings.FieldsSeq(data[key]) {
		parts := strings.Split(line, "/")
		for i := 0; i < len(parts) && err == nil; i++ {
			parts[i], err = url.PathUnescape(parts[i])
		}
		if err != nil || len(parts) != strings.Count(form, "/")+1 || parts[1] == "" || parts[len(parts)-1] == "" {
			return nil, diag.Errorf("%q is not %s", line, form).WithCure("Mend that line of its %s.", key)
		}
		rows = append(rows, parts)
	}
	return rows, nil
}

func (r *Record) encode() (map[string]string, error) {
	lists := map[string][]string{}
	addRow := func(key string, parts ...string) {
		for i, part := range parts {
			parts[i] = url.PathEscape(part)
		}
		lists[key] = append(lists[key], strings.Join(parts, "/")+"\n")
	}
	for _, ref := range r.Refs() {
		addRow(string(r.Objects[ref]), rowOf(ref)...)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Releases)) {
		state := "installing"
		if r.Releases[name].IsInstalled {
			state = "installed"
		}
		addRow("releases", name, state, r.Releases[name].Hooks)
	}
	data := map[string]string{"format": formatName + formatVersion, "deploy": r.Deploy, "repository": r.Repository.Encode()}
	if r.NeedsFence {
		data["fence"] = "needed"
	}
	size := 0
	for key, lines := range lists {
		data[key] = strings.Join(lines, "")
		size += len(data[key])
	}
	if size > maxBytes {
		return nil, diag.Errorf("the list of %d objects is over the limit of 1 MB", len(r.Objects)).
			WithCure("Split the build over several deploys.")
	}
	return data, nil
}
