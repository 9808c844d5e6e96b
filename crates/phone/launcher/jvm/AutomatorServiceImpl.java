package com.wetest.uia2.stub;

/** Lets the class below compile with only some methods. At run time the jar's interface comes first. */
interface AutomatorService {}

/** The methods that Tapwright calls. Those that take a selector log how the jar read it. */
public class AutomatorServiceImpl implements AutomatorService {
    public String ping() { return "pong"; }
    public DeviceInfo deviceInfo() { return null; }
    public String dumpWindowHierarchy(boolean compressed, int depth) { return "<hierarchy>\n\u00e9</hierarchy>"; }
    public String getLastToast() { return null; }
    public void clearLastToast() {}
    public boolean waitForWindowUpdate(String app, long millis) { return false; }
    public boolean injectInputEvent(int action, float x, float y, int meta) { return true; }
    public boolean click(int x, int y, long millis) { return true; }
    public boolean swipe(int x, int y, int toX, int toY, int steps) { return true; }
    public boolean pressKeyCode(int code, int meta) { return true; }
    public String takeScreenshot(float scale, int quality) { return null; }

    public boolean setText(Selector field, String text) {
        String letters = java.util.Arrays.toString(text.codePoints().toArray());
        System.out.println("setText focused=" + field.isFocused() + " taps=" + !field.checkBySelectorNull(field) + " " + letters);
        return true;
    }

    public ObjInfo[] objInfoOfAllInstances(Selector selector) {
        String pattern = selector.getTextMatches() == null ? selector.getDescriptionMatches() : selector.getTextMatches();
        System.out.println("emoji=" + "a\n\ud83d\udc4d".matches(pattern) + " dots=" + "a..\u65e5".matches(pattern));
        return new ObjInfo[0];
    }
}
