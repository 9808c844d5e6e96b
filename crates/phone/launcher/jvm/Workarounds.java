package com.genymobile.scrcpy;

public class Workarounds {
    public static void apply(boolean audio, boolean camera) {
        System.out.println("The jar logs to stdout, which must not reach the replies.");
    }
}
