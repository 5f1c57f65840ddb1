//go:build unix

package main

import "os"

func enableEscapes(*os.File) bool { return true }
