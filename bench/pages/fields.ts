export const FIELDS = ["Name", "Email", "Street", "City", "Postcode"];
