package hooks

import (
	"reflect"
	"testing"
)

func TestAnnotationsAreReadAsHelmReadsThem(t *testing.T) {
	got := Of(map[string]string{
		"helm.sh/hook":               " Pre-Install, post-delete",
		"helm.sh/hook-weight":        "-5",
		"helm.sh/hook-delete-policy": "hook-failed, Hook-Succeeded",
	})
	want := &Hook{[]Event{PreInstall, PostDelete}, -5, []Policy{AfterFailure, AfterSuccess}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v", got)
	}
	got = Of(map[string]string{"helm.sh/hook": "test", "helm.sh/hook-weight": "heavy"})
	want = &Hook{[]Event{"test"}, 0, []Policy{BeforeCreation}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v", got)
	}
}

func TestOnlyHooksOfAnInstallOrAnUpgradeRunInAnApply(t *testing.T) {
	for events, want := range map[string]bool{
		"pre-upgrade,pre-rollback": true,
		"post-install":             true,
		"pre-delete":               false,
		"post-rollback,test":       false,
		"test-success":             false,
		"pre-instal":               false,
	} {
		if Of(map[string]string{"helm.sh/hook": events}).RunsInApply() != want {
			t.Errorf("%s: want %v", events, want)
		}
	}
	for _, events := range []string{"", "crd-install"} {
		if Of(map[string]string{"helm.sh/hook": events}) != nil {
			t.Errorf("%q is taken for a hook", events)
		}
	}
}
