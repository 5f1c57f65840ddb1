"""The rules of rules_krm. docs/rules.md is their reference."""

load("//rules/private:build.bzl", _kustomize_build = "kustomize_build")
load("//rules/private:bundle.bzl", _kustomize_bundle = "kustomize_bundle")
load("//rules/private:chart.bzl", _kustomize_chart = "kustomize_chart")
load("//rules/private:deploy.bzl", _kustomize_deploy = "kustomize_deploy")
load("//rules/private:function.bzl", _krm_function = "krm_function")
load("//rules/private:helm.bzl", _kustomize_helm = "kustomize_helm")
load("//rules/private:library.bzl", _kustomize_library = "kustomize_library")
load("//rules/private:overlay.bzl", _kustomize_overlay = "kustomize_overlay")
load("//rules/private:plugin.bzl", _kustomize_plugin = "kustomize_plugin")
load("//rules/private:remote.bzl", _kustomize_remote = "kustomize_remote")
load("//rules/private:test.bzl", _kustomize_test = "kustomize_test")
load("//rules/private:unlabelled.bzl", _kustomize_unlabelled = "kustomize_unlabelled")
load("//rules/private:update.bzl", _kustomize_update = "kustomize_update")
load("//rules/private:validate.bzl", _kustomize_validate_test = "kustomize_validate_test")

kustomize_library = _kustomize_library
kustomize_build = _kustomize_build
kustomize_overlay = _kustomize_overlay
kustomize_test = _kustomize_test
kustomize_update = _kustomize_update
kustomize_validate_test = _kustomize_validate_test
kustomize_bundle = _kustomize_bundle
kustomize_deploy = _kustomize_deploy
krm_function = _krm_function
kustomize_plugin = _kustomize_plugin
kustomize_helm = _kustomize_helm
kustomize_remote = _kustomize_remote
kustomize_chart = _kustomize_chart
kustomize_unlabelled = _kustomize_unlabelled
