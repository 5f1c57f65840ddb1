// Command labeler is a KRM function that labels every resource with the team that owns it.
package main

import (
	"log"

	"sigs.k8s.io/kustomize/kyaml/fn/framework"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

func main() {
	var config struct {
		Spec struct {
			Team string `json:"team"`
		} `json:"spec"`
	}
	label := func(items []*yaml.RNode) ([]*yaml.RNode, error) {
		return kio.FilterAll(yaml.SetLabel("example.com/team", config.Spec.Team)).Filter(items)
	}
	processor := framework.SimpleProcessor{Config: &config, Filter: kio.FilterFunc(label)}
	if err := framework.Execute(processor, nil); err != nil {
		log.Fatal(err)
	}
}
