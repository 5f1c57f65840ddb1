package reslist

import (
	"reflect"
	"slices"

	bridge "sigs.k8s.io/kustomize/api/rules_krm_bridge"
)

// Configs merges the configurations of one build. Kustomize merges them several times for each kustomization,
// nearly always the same ones, so results are kept and shared. Nothing may change one.
type Configs struct {
	// Empty and Default are those of a kustomization with no crds, and with no configurations.
	Empty, Default *bridge.TransformerConfig
	merged         map[[2]*bridge.TransformerConfig]*bridge.TransformerConfig
	recent         []*bridge.TransformerConfig
}

// NewConfigs returns one for a new build.
func NewConfigs() *Configs {
	standard, _ := bridge.LoadConfigurations(nil, nil) // With no files, it cannot fail.
	empty := &bridge.TransformerConfig{}
	// These are all the merges of a build that has no configurations of its own.
	known := map[[2]*bridge.TransformerConfig]*bridge.TransformerConfig{
		{empty, empty}: empty, {empty, standard}: standard, {standard, empty}: standard, {standard, standard}: standard,
	}
	return &Configs{Empty: empty, Default: standard, merged: known}
}

func (c *Configs) merge(into, other *bridge.TransformerConfig) (*bridge.TransformerConfig, error) {
	key := [2]*bridge.TransformerConfig{into, other}
	if c.merged[key] != nil {
		return c.merged[key], nil
	}
	// Merge sorts and appends in place.
	result, err := into.DeepCopy().Merge(other.DeepCopy())
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(c.recent, func(known *bridge.TransformerConfig) bool { return reflect.DeepEqual(known, result) }); i >= 0 {
		result = c.recent[i]
	} else {
		c.recent = append([]*bridge.TransformerConfig{result}, c.recent[:min(len(c.recent), 3)]...)
	}
	c.merged[key] = result
	return result, nil
}

// Config returns the field specs that the list has gathered.
func (l *List) Config() *bridge.TransformerConfig { return l.config }

// AddConfig merges further field specs into them.
func (l *List) AddConfig(config *bridge.TransformerConfig) (err error) {
	l.config, err = l.configs.merge(l.config, config)
	return err
}
