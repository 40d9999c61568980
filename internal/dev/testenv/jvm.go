package testenv

import "os"

// StartJVMsQuickly is for a TestMain. It leaves out the optimising compiler, the parallel collector and the bytecode
// verifier, which cost a short-lived JVM more than they give.
func StartJVMsQuickly() {
	const options = " -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
	_ = os.Setenv("JAVA_TOOL_OPTIONS", os.Getenv("JAVA_TOOL_OPTIONS")+options) // it fails only for a bad name
}
