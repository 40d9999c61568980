package own

import spock.lang.Specification
import spock.lang.Timeout
import spock.util.concurrent.PollingConditions

/** A test that ends by itself, within its limit. */
class Spock extends Specification {
    @Timeout(600)
    def givesUp() {
        expect:
        new PollingConditions(timeout: 0.1).eventually { assert false }
    }
}
