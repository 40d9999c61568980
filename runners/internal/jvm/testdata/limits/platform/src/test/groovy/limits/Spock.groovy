package limits

import spock.lang.Specification
import spock.lang.Timeout

class SpockInSetUp extends Specification {
    @Timeout(1)
    def setup() { Thread.sleep(600_000) }

    def runs() {
        expect:
        true
    }
}

class SpockInTest extends Specification {
    @Timeout(1)
    def hangs() {
        expect:
        Thread.sleep(600_000)
    }
}

class SpockInCleanUp extends Specification {
    def runs() {
        expect:
        true
    }

    @Timeout(1)
    def cleanup() { Thread.sleep(600_000) }
}

class SpockInSetUpTwice extends Specification {
    @Timeout(1)
    def setup() { Thread.sleep(600_000) }

    def runs() {
        expect:
        true
    }

    def cleanup() { throw new IllegalStateException('a second error') }
}

class SpockInTestTwice extends Specification {
    @Timeout(1)
    def hangs() {
        expect:
        Thread.sleep(600_000)
    }

    def cleanup() { throw new IllegalStateException('a second error') }
}

class SpockInCleanUpTwice extends Specification {
    def runs() {
        expect:
        false
    }

    @Timeout(1)
    def cleanup() { Thread.sleep(600_000) }
}
