package uiautomator;

public class InstrumentShellWrapper {
    public static InstrumentShellWrapper getInstance() {
        return new InstrumentShellWrapper();
    }

    public android.content.Context getContext() {
        return null;
    }
}
