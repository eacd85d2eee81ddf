// Package jstests tests the JavaScript that ships in extension/ by running it under goja, so the
// tests need no browser and no Node. It contains only tests.
//
// ES modules are bundled with esbuild. Page scripts run as they are, over a small DOM that is built
// from golang.org/x/net/html. The stand-ins for browser APIs are in testdata/fakes.
package jstests
