package render

import (
	"path"
	"strings"

	"sigs.k8s.io/kustomize/api/filters/annotations"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

const originAnnotation = "config.kubernetes.io/origin"

// originOf returns the origin of an entry. Kustomize's Origin.Append would put backslashes in it on Windows.
func (l *layer) originOf(e entry) *resource.Origin {
	if l.origin == nil {
		return nil
	}
	origin := *l.origin
	switch repo := e.target.Repo; {
	case e.inline:
		origin.Path = path.Join(origin.Path, l.fileName)
	case e.target.Overlay != "":
		origin.Path = path.Join(origin.Path, e.target.Path.RelativeTo(l.dir.Path))
	case repo == nil:
		origin.Path = path.Join(origin.Path, strings.ReplaceAll(e.Value, `\`, "/"))
	case repo.Subdir == ".":
		// This is the CLI's word for the top of a repository.
		origin = resource.Origin{Repo: repo.CloneURL, Ref: repo.Ref, Path: "notCloned"}
	default:
		origin = resource.Origin{Repo: repo.CloneURL, Ref: repo.Ref, Path: repo.Subdir}
	}
	return &origin
}

func (l *layer) markOrigin(resources []*resource.Resource, e entry) error {
	origin := l.originOf(e)
	if origin == nil {
		return nil
	}
	text, err := origin.String()
	if err != nil {
		return err
	}
	filter := annotations.Filter{
		Annotations: map[string]string{originAnnotation: text},
		FsSlice:     types.FsSlice{{Path: "metadata/annotations", CreateIfNotPresent: true}},
	}
	for _, item := range resources {
		if err := item.ApplyFilter(filter); err != nil {
			return err
		}
	}
	return nil
}

// builtinOrigin returns the origin of a field of the kustomization, which stands for the builtin plugin of a kind.
func (l *layer) builtinOrigin(kind string) *resource.Origin {
	if l.origin == nil {
		return nil
	}
	return &resource.Origin{
		Repo:         l.origin.Repo,
		Ref:          l.origin.Ref,
		ConfiguredIn: path.Join(l.origin.Path, l.fileName),
		ConfiguredBy: yaml.ResourceIdentifier{TypeMeta: yaml.TypeMeta{APIVersion: konfig.BuiltinPluginApiVersion, Kind: kind}},
	}
}
