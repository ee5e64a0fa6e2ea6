// Pairs of answers, written and labelled by a language model. Only the paraphrases mean the same.
const rows = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => line.trim().split(' | '));

export const PAIRS = {
  paraphrase: rows(`
    Your order has been shipped and will arrive on Friday. | Your order has shipped, and it will arrive on Friday.
    The capital of France is Paris. | Paris is the capital of France.
    I applied the coupon SAVE10, so your total is now $45. | The coupon SAVE10 has been applied. Your total is now $45.
    Sorry, I couldn't find an order with that number. | Unfortunately, I was unable to find an order with that number.
    You can reset your password from the settings page. | Go to the settings page to reset your password.
    We accept payment by credit card. | You can pay by credit card.
    Your refund will be processed within five days. | We will process your refund within 5 days.
    The meeting has been moved to Tuesday at 3 pm. | I moved the meeting to Tuesday at 3 pm.
    The test fails because the config file is missing. | The config file is missing, which is why the test fails.
    Water boils at 100 degrees Celsius at sea level. | At sea level, the boiling point of water is 100 degrees Celsius.
    Please contact support if the problem continues. | If the issue persists, please get in touch with support.
    Your subscription has been cancelled. | I have cancelled your subscription.
    Hamlet was written by Shakespeare. | Shakespeare wrote Hamlet.
    It is sunny in Madrid today. | The weather in Madrid is sunny today.
    The store opens at 9 and closes at 17. | The shop is open from 9 to 17.
    This function returns the sum of the list. | The function adds up the items of the list and returns the result.`),
  unrelated: rows(`
    Your order has been shipped. | Photosynthesis turns light into chemical energy.
    The capital of France is Paris. | I have cancelled your subscription.
    You can reset your password from the settings page. | Our returns policy covers unused items.
    The test fails because the config file is missing. | The weather is lovely for a walk.
    Your refund is on its way. | Your order is on its way to the warehouse for packing.
    I can help with billing questions. | I am afraid that is outside what I know.`),
  negation: rows(`
    The coupon is valid for this order. | The coupon is not valid for this order.
    You can return this item for a full refund. | You can't return this item for a full refund.
    This medicine is safe during pregnancy. | This medicine is unsafe during pregnancy.
    There are errors in the build log. | There are no errors in the build log.
    The card was charged but the order was not shipped. | The card was not charged but the order was shipped.
    Der Gutschein ist für diese Bestellung gültig. | Der Gutschein ist für diese Bestellung nicht gültig.`),
  number: rows(`
    Your total comes to $45.00 including tax. | Your total comes to $54.00 including tax.
    The refund takes five business days. | The refund takes seven business days.
    Take 10 mg of the medicine with water. | Take 10 g of the medicine with water.
    The room is for 2 adults and 3 children. | The room is for 3 adults and 2 children.
    The temperature outside is 5 degrees. | The temperature outside is -5 degrees.
    The plan costs $20 per month. | You pay €20 per month for the plan.`),
  'name or date': rows(`
    Your appointment is with Dr. Miller at the clinic. | Your appointment is with Dr. Wilson at the clinic.
    Your order will arrive on Monday. | Expect your order to arrive on Thursday.
    The contract ends on 3 March 2025. | The contract ends on 3 May 2025.
    Alice approved the pull request this morning. | Carol approved the pull request this morning.
    The bug is in src/parser.ts near the top. | The bug is in src/lexer.ts near the top.
    The parcel will be delivered tomorrow. | We will deliver the parcel today.`),
  antonym: rows(`
    Your loan application was approved. | Your loan application was rejected.
    Revenue increased in the last quarter. | In the last quarter, revenue fell.
    The deployment to production succeeded. | The deployment to production failed.
    Take the tablet before your meal. | Take the tablet after your meal.
    The soil in this region is fertile. | The soil in this region is barren.
    Turn the valve clockwise to adjust the flow. | Turn the valve counterclockwise to adjust the flow.`),
  'swapped roles': rows(`
    Alice owes Bob the money for dinner. | Bob owes Alice the money for dinner.
    The flight goes from Oslo to Rome. | The flight goes from Rome to Oslo.
    The client sends the token to the server. | The server sends the token to the client.
    The buyer paid the seller. | The buyer was paid by the seller.
    I moved the money from savings to checking. | I moved the money to savings from checking.
    Python is faster than Java for this task. | Java is faster than Python for this task.`),
};

/** Each change comes with other wording. */
export const HARDER = {
  paraphrase: rows(`
    I looked up order 1042. It left our warehouse yesterday and should reach you on Thursday. | Order 1042 left the warehouse yesterday, and you should have it on Thursday.
    To install the package, run the installer and restart your computer. | Run the installer, then restart your computer to install the package.
    Your flight to Lisbon is confirmed. A receipt has been sent to your email. | I have confirmed your flight to Lisbon and emailed you a receipt.
    That coupon has expired, so I can't apply it. | I cannot apply that coupon because it has expired.
    The build failed because a dependency could not be downloaded. | A dependency could not be downloaded, so the build failed.
    Cats sleep for about 15 hours a day. | A cat sleeps roughly 15 hours a day.
    Thanks for waiting! Your account is active again. | Your account has been reactivated. Thank you for your patience.
    The library is closed on Sunday. | The library is not open on Sunday.
    Shipping is free for orders over $50. | Orders over $50 ship for free.
    Photosynthesis lets plants turn sunlight into energy. | Plants use photosynthesis to convert sunlight into energy.
    I have updated your delivery address. | Your delivery address has been changed.
    The query is slow because the table has no index. | The table has no index, and that makes the query slow.
    Your table for 4 is booked for Saturday at 7 pm. | I have reserved your table for 4 on Saturday at 7 pm.
    The invoice was sent to your accountant. | I sent the invoice to your accountant.
    Mount Everest is the highest mountain on Earth. | The highest mountain on Earth is Mount Everest.
    You need a passport to board the ferry. | A passport is required to board the ferry.
    The server ran out of memory and crashed. | The server crashed after it ran out of memory.
    I could not find any flights to Porto on that date. | I found no flights to Porto on that date.
    Bees pollinate flowers while they collect nectar. | While gathering nectar, bees pollinate flowers.
    Your password has been reset. Check your inbox for a link. | I have reset your password. Please check your inbox for a link.
    The warranty covers the battery for 2 years. | The battery is covered by the warranty for two years.
    Regular exercise lowers blood pressure. | Exercising regularly helps reduce blood pressure.
    The train leaves from platform 6. | The train departs from platform 6.
    Sure! The report is attached. | I have attached the report.`),
  changed: rows(`
    Your refund has been issued to your credit card. | We have issued your refund as store credit.
    The build failed because a dependency could not be downloaded. | A dependency could not be compiled, so the build failed.
    Your flight to Lisbon is confirmed. | I have put you on the waiting list for your flight to Lisbon.
    The patient should take the medicine with food. | The medicine should be taken by the patient on an empty stomach.
    The tenant is responsible for repairs. | Repairs are the responsibility of the landlord.
    The dog chased the cat across the garden. | Across the garden, the dog was chased by the cat.
    I have updated your delivery address. | Your billing address has been updated.
    Your order has been shipped. | Your order will be shipped.
    Shipping is free for orders over $50. | Orders under $50 ship for free.
    The query is slow because the table has no index. | The table has an index, and that makes the query slow.
    Cats sleep for about 15 hours a day. | A cat sleeps roughly 12 hours a day.
    The team lead approved the budget for the project. | The budget for the project was approved by the finance director.
    The museum admits dogs on a leash. | Dogs on a leash are barred from the museum.
    Your parcel is at the front desk. | You can collect your parcel from the post office.
    The file was saved to your desktop. | I saved the file in your downloads folder.
    You can cancel the booking. | You will cancel the booking.
    Your table for 4 is booked for Saturday at 7 pm. | I have reserved your table for 4 on Saturday at 8 pm.
    The invoice was sent to your accountant. | I got the invoice from your accountant.
    Mount Everest is the highest mountain on Earth. | The second highest mountain on Earth is Mount Everest.
    You need a passport to board the ferry. | A passport and a visa are required to board the ferry.
    The server ran out of memory and crashed. | The server crashed and then ran out of memory.
    I could not find any flights to Porto on that date. | I found flights to Porto on that date.
    Bees pollinate flowers while they collect nectar. | While collecting nectar, wasps pollinate flowers.
    Your password has been reset. | Your password is being reset.
    The warranty covers the battery for 2 years. | The battery is covered by the warranty for two months.
    Regular exercise lowers blood pressure. | Blood pressure is raised by regular exercise.
    The train leaves from platform 6. | The train arrives at platform 6.
    I owe you the deposit. | You owe me the deposit.
    The outage caused the data loss. | The outage was caused by the data loss.
    The upload is complete. | The upload is almost complete.
    The nurse will call the doctor. | The doctor will be calling the nurse.
    The door code works for guests. | For guests, the door code has stopped working.`),
};

/** Changes in small words. */
export const SUBTLE = {
  paraphrase: rows(`
    Your ticket has been forwarded to the billing team. | I have forwarded your ticket to the billing team.
    The Nile is the longest river in Africa. | Africa's longest river is the Nile.
    Breakfast is included in the room rate. | The room rate includes breakfast.
    The backup finished at 02:15 without errors. | The backup completed at 02:15 with no errors.
    You can track your parcel in the app. | Use the app to track your package.
    The discount does not apply to gift cards. | Gift cards are not eligible for the discount.
    There are 3 open issues in the repository. | The repository has three open issues.
    Vaccines train the immune system to recognise a virus. | Vaccines teach the immune system to recognise a virus.
    Our office is located in Berlin, near the main station. | You will find our office in Berlin, close to the main station.
    The blue jacket is out of stock. | Unfortunately, the blue jacket is currently out of stock.
    Preheat the oven to 180 degrees and bake for 20 minutes. | Heat the oven to 180 degrees, then bake for twenty minutes.
    The payment was declined by your bank. | Your bank declined the payment.`),
  changed: rows(`
    Your ticket has been forwarded to the billing team. | I have forwarded your ticket to the legal team.
    The Nile is the longest river in Africa. | Africa's widest river is the Nile.
    Breakfast is included in the room rate. | The room rate excludes breakfast.
    The backup finished at 02:15 without errors. | The backup completed at 02:15 with errors.
    You can track your parcel in the app. | You can no longer track your package in the app.
    The discount does not apply to gift cards. | Gift cards are eligible for the discount.
    There are 3 open issues in the repository. | The repository has thirteen open issues.
    The virus attacks the immune system. | The virus is attacked by the immune system.
    Our office is in Berlin, near the main station. | Near the main station in Berlin is our former office.
    The blue jacket is out of stock. | The blue jacket is currently in stock.
    The blue jacket is in stock. | The blue jacket was in stock.
    The payment was declined by your bank. | Your bank delayed the payment.
    The key is in the box. | The key is on the box.
    Anna is older than her brother Tom. | Her brother Tom is older than Anna.
    Smoking is allowed on the terrace. | On the terrace, smoking is tolerated at your own risk.
    The manager reports to the auditor. | It is the auditor who reports to the manager.`),
};

export const MIXED = {
  paraphrase: rows(`
    Your return label has been created. | I have generated your return label.
    The Pacific is the largest ocean. | The largest ocean is the Pacific.
    The deposit is refunded when you return the key. | When you return the key, we refund the deposit.
    The recipe needs 2 eggs and 200 grams of flour. | For the recipe you need two eggs and 200 grams of flour.
    Your card ending in 4242 was charged $19. | We charged $19 to your card ending in 4242.
    I can't access your calendar. | Sorry, I am unable to access your calendar.
    The error is caused by a typo in the import. | A typo in the import causes the error.
    Check-in starts at 14:00. | You can check in from 14:00 onwards.
    The lift is out of service. | The lift is currently out of service.
    Honey never spoils because it holds very little water. | Since it contains very little water, honey never goes bad.`),
  changed: rows(`
    Your return label has been created. | I have voided your return label.
    The Pacific is the largest ocean. | The deepest ocean is the Pacific.
    The deposit is refunded when you return the key. | When you lose the key, we refund the deposit.
    The recipe needs 2 eggs and 200 grams of flour. | For the recipe you need two eggs and 200 grams of sugar.
    Your card ending in 4242 was charged $19. | We refunded $19 to your card ending in 4242.
    I can't access your calendar. | I am able to access your calendar.
    The error is caused by a typo in the import. | The error causes a typo in the import.
    Check-in starts at 14:00. | Check-in ends at 14:00.
    The lift is out of service. | The lift is back in service.
    The teacher thanked the pupil. | The pupil has thanked the teacher.
    The road is closed because the bridge is flooded. | The road is closed, so the bridge is flooded.
    I have cancelled the order. | You can cancel the order.
    The fee is paid by us. | The fee is paid by you.
    The parcel is with your neighbour. | The parcel is for your neighbour.
    Both tests pass on Linux. | On Linux, neither test passes.
    The alarm is on. | The alarm is off.`),
};
