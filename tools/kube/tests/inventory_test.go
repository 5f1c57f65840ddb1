package tests

import (
	"fmt"

	"rules_krm/tests/harness"
)

func sharedInventory(s site) {
	s.createNamespace()
	cart, web := s.with("deploy", "//shop:cart"), s.with("deploy", "//shop:web")
	cart.run(0, "apply", configMap("cart", "a"))
	for call, status := range map[string]int{"apply": 1, "delete -yes": 1, "diff": 2} {
		web.readOnly().run(status, call, configMap("web", "a")).expect("the inventory HERE/list belongs to the deploy //shop:cart", "-adopt")
	}
	web.readOnly().run(1, "diff -adopt", configMap("web", "a")).expect("would be pruned ConfigMap HERE/cart")

	renamed := s.with("deploy", "//store:cart")
	renamed.run(0, "apply -adopt", configMap("cart", "a")).expect("1 unchanged")
	renamed.run(0, "apply", configMap("next", "a")).expect("1 pruned")
	cart.run(1, "apply", configMap("cart", "a")).expect("belongs to the deploy //store:cart")
}

func renameInventory(s site) {
	s.createNamespace()
	s.run(0, "apply", configMap("one", "a"), configMap("two", "a"))
	renamed := s.with("inventory", s.namespace+"/new")
	renamed.readOnly().run(1, "apply", configMap("one", "a")).expect("| ConfigMap HERE/one belongs to the inventory HERE/list", "-adopt")
	renamed.run(0, "apply -adopt", configMap("one", "a")).expect("the inventory HERE/list still lists", "| ConfigMap HERE/two\n")
	s.expectObjects("configmaps/two")
}

func sameLabelInAnotherRepository(s site) {
	if harness.Kube().IsWindows() {
		s.t.Skip("git is a program of this system")
	}
	s.createNamespace()
	in := func(workspace string) site {
		other := s
		other.workspace = workspace
		return other
	}
	origin := harness.NewRepository(s.t)
	one, clone, two, withoutGit := in(origin), in(harness.Clone(s.t, origin)), in(harness.NewRepository(s.t)), in(s.t.TempDir())
	one.run(0, "apply", configMap("shared", "a"), configMap("cart", "a"))
	two.readOnly().run(1, "apply", configMap("shared", "a")).expect("belongs to the deploy //shop:app of the repository whose first commit is")
	withoutGit.readOnly().run(1, "apply", configMap("web", "a")).expect("belongs to the deploy //shop:app of ")
	withoutGit.run(0, "apply", configMap("cart", "a")).expect("1 pruned")
	clone.run(0, "apply", configMap("all-new", "a")).expect("1 pruned")

	one.with("inventory", "").run(0, "apply", configMap("plain", "a"))
	clone.with("inventory", "").run(0, "diff", configMap("plain", "a"))
	two.with("inventory", "").readOnly().run(0, "delete -yes", configMap("plain", "a")).expect("nothing to delete")
}

// version1 is an inventory with its format and its objects, which every later release must read.
const version1 = `{apiVersion: v1, kind: ConfigMap, metadata: {name: list}, data: {format: %s, objects: "%s"}}`

// applyAsVersion1 gives ConfigMaps the manager and the annotation that go with it.
func (s site) applyAsVersion1(names ...string) {
	for _, name := range names {
		s.change("APPLY", "configmaps/"+name+"?fieldManager=rules_krm", annotated(configMap(name, "a"), "rules-krm/inventory: HERE/list"))
	}
}

func inventoryFormats(s site) {
	s.createNamespace()
	const objects = `/ConfigMap/HERE/old\n/ConfigMap/HERE/stays\n/ConfigMap/HERE/later\ngone.example.com/Gone/HERE/a%20b\n`
	stays := configMap("stays", "a")
	s.create("configmaps", configMap("list", "mine"))
	s.run(1, "apply", stays).expect("is no inventory")
	s.change("PUT", "configmaps/list", fmt.Sprintf(version1, "rules_krm inventory 3", objects))
	s.run(1, "apply", stays).expect("the format 3", "Upgrade")
	s.change("PUT", "configmaps/list", fmt.Sprintf(version1, "rules_krm inventory 1", objects+"half/a/line"))
	s.run(1, "apply", stays).expect(`"half/a/line" is not`)

	s.change("PUT", "configmaps/list", fmt.Sprintf(version1, "rules_krm inventory 1", objects))
	s.applyAsVersion1("old", "stays", "later")
	s.run(1, "apply", configMap("list", "a")).expect("which is also its inventory")
	s.readOnly().run(0, "diff", stays, configMap("later", "a"))
	s.run(0, "apply", stays, configMap("later", "a")).expect("ConfigMap HERE/old stays for now", "version 1", "-adopt", "2 unchanged, 0 pruned")
	// This is version 2, which every later release must read.
	harness.Expect(s.t, s.field("configmaps/list", "data"), `"deploy":"//shop:app","format":"rules_krm inventory 2"`,
		s.fill(`"inherited":"/ConfigMap/HERE/old\ngone.example.com/Gone/HERE/a%20b\n","objects":"/ConfigMap/HERE/later\n/ConfigMap/HERE/stays\n"`))
	s.run(0, "apply", stays).expect("pruned ConfigMap HERE/later", "1 pruned")
	s.run(0, "apply -adopt", stays).expect("pruned ConfigMap HERE/old")
}

func sharedInventoryOfVersion1(s site) {
	s.createNamespace()
	s.create("configmaps", fmt.Sprintf(version1, "rules_krm inventory 1", `/ConfigMap/HERE/common\n/ConfigMap/HERE/web\n`))
	s.applyAsVersion1("common", "web")
	cart, web := s.with("deploy", "//shop:cart"), s.with("deploy", "//shop:web")
	s.expectUntouched(func() {
		for range 3 {
			cart.run(0, "apply -prune-data", configMap("common", "a"), configMap("cart", "a")).expect("0 pruned")
		}
		web.run(1, "apply", configMap("web", "a")).expect("belongs to the deploy //shop:cart")
		cart.run(1, "delete -yes", configMap("cart", "a")).expect("deleted ConfigMap HERE/cart", "| ConfigMap HERE/web")
	}, "configmaps/web")
	s.named("web-list").run(0, "apply -adopt", configMap("web", "a"))
	cart.run(0, "delete -yes", configMap("cart", "a")).expect("deleted ConfigMap HERE/list")
	s.expectObjects("configmaps/web")
}
