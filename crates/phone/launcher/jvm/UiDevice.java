package androidx.test.uiautomator;

public class UiDevice {
    public static UiDevice getInstance(android.app.Instrumentation instrumentation) {
        return null;
    }
}
